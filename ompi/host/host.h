/* What the engine needs from its host, the MPI library, beyond the PMPI calls. openmpi/ implements it for
 * the MCA front end, and is the only directory of the engine that is compiled with Open MPI's internal
 * headers. pmpi/ implements it for the preload front end, with public calls only. */
#pragma once

#include "ompi/host/envelope.h"
#include "opal/status.h"

#include <mpi.h>

/* ---- Parameters and the process ---- */

/* Registers the MCA variable <framework>_<component>_<name>, and returns its value, which is valid until the
 * next call. `component` and `name` may be nullptr. */
const char *sluice_host_register_string(const char *framework, const char *component, const char *name,
                                        const char *default_value, const char *help);
int sluice_host_register_integer(const char *framework, const char *component, const char *name,
                                 int default_value, const char *help);
/* The colon-separated directories of the component path, without Open MPI's own. */
void sluice_host_get_component_path(char *path, size_t size);

/* True in one process of the job. */
bool sluice_host_is_log_rank();
/* This process's rank in its job, also without MPI_COMM_WORLD. */
int sluice_host_get_job_rank();
/* Whether several threads of this process may be in MPI at once. */
bool sluice_host_is_threaded();
/* Whether the host yields the core while it waits, as it does when a node has more ranks than slots. */
bool sluice_host_is_oversubscribed();
/* Whether this rank has a transport to processes from MPI_Comm_spawn. */
bool sluice_host_can_spawn();

/* ---- Communicators, datatypes and error codes ---- */

/* Collective. */
bool sluice_host_spans_nodes(MPI_Comm comm);
/* MPI_COMM_WORLD or MPI_COMM_SELF, if `comm` is a duplicate of one; else `comm`. */
MPI_Comm sluice_host_get_predefined_comm(MPI_Comm comm);
/* Whether `comm` has processes of several jobs, as after MPI_Comm_spawn. */
bool sluice_host_is_dynamic(MPI_Comm comm);

/* The size of a predefined type without gaps; -1 for any other type. */
int64_t sluice_host_get_contiguous_size(MPI_Datatype type);
/* Whether `type` is MPI_LB, and MPI_UB. MPI 3.0 removed them, but the libraries still have them. */
void sluice_host_get_type_markers(MPI_Datatype type, bool *lower, bool *upper);
/* Whether the bounds of a resized member override those of a struct's other members, as the standard says. In
 * MPICH they do not, and a type must have corresponding bounds in memory and in a file. */
bool sluice_host_has_sticky_bounds();
/* Returns `type` or a duplicate, which stays valid after the user frees `type`. */
MPI_Datatype sluice_host_retain_type(MPI_Datatype type);
void sluice_host_release_type(MPI_Datatype type);
/* MPI_Type_get_contents_c. The caller passes each of `types` to sluice_host_release_type. */
void sluice_host_get_type_contents(MPI_Datatype type, const sluice_envelope_t *envelope, int *integers,
                                   MPI_Aint *addresses, MPI_Count *large_counts, MPI_Datatype *types);

/* Sets what MPI_Error_string returns for a predefined class. */
void sluice_host_set_error_string(int error_class, const char *text);

/* ---- Requests and progress ---- */

/* Returns an active request, or MPI_REQUEST_NULL without memory. It must be completed exactly once. */
MPI_Request sluice_host_create_request(MPI_File handle);
void sluice_host_complete_request(MPI_Request request, int error_class, int64_t bytes);
/* A pointer that the request stores for its owner. It starts as nullptr. */
void *_Atomic *sluice_host_get_request_operation(MPI_Request request);
/* MPI_Wait and MPI_Waitall will first call `wait` for each request that stores an operation. */
void sluice_host_register_wait_hook(void (*wait)(MPI_Request request));
/* Lets failed requests that have not been waited for outlive their file. */
void sluice_host_orphan_requests(MPI_File handle);

/* For progress.c. Finalizing a session drops the registration; repeating it has no effect. */
void sluice_host_register_progress(int (*poll)());
void sluice_host_progress();

/* ---- A counter that rank 0 serves from inside any MPI call that makes progress, MPI_Finalize included ----
 */

typedef struct sluice_host_counter sluice_host_counter_t;

/* Collective. The counter starts at 0, and its messages use `tag`. */
sluice_status_t sluice_host_create_counter(MPI_Comm comm, int tag, sluice_host_counter_t **counter);
sluice_status_t sluice_host_fetch_add(sluice_host_counter_t *counter, int64_t increment, int64_t *previous);
/* Collective, unless MPI is finalized. After the last request of every rank. `counter` may be nullptr. */
void sluice_host_free_counter(sluice_host_counter_t *counter);

/* ---- The lifetime of MPI ---- */

/* A positive number that changes when MPI starts again, in a new session. Keyvals do not survive that. */
int sluice_host_get_generation();
/* MPI_Finalize calls `hook` first, while it can still communicate. */
void sluice_host_register_finalize_hook(void (*hook)());
bool sluice_host_has_finalize_begun();
/* True once the last finalize can no longer communicate. It then closes the files that are still open. */
SLUICE_API bool sluice_host_is_finalized();
