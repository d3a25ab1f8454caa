/* The file handle. It is a struct of parts, and only the module that is named beside a part changes it. The
 * parts of higher layers are opaque here. */
#pragma once

#include "mca/fcoll/fcoll.h"
#include "ompi/comm/context.h"
#include "ompi/host/mpi_error.h"
#include "ompi/profile/timer.h"
#include "ompi/storage/backend.h"
#include "ompi/types/view.h"

typedef struct sluice_file {
    /* Constant after api/open.c. */
    MPI_File handle;
    char *path; /* absolute */
    int amode;
    int parent_fd; /* the directory, on the rank that deletes the file at close; else -1 */
    sluice_comm_t *comm;
    const sluice_fcoll_t *fcoll;
    sluice_record_t *record; /* nullptr unless the file is being profiled */

    sluice_backend_t backend;                     /* storage/ */
    sluice_hints_t hints;                         /* api/hints.c */
    sluice_view_t view;                           /* api/file_control.c */
    bool is_atomic;                               /* api/file_control.c */
    _Atomic int64_t individual_pointer;           /* pointer/individual_pointer.h; in bytes of the view */
    struct sluice_shared_pointer *shared_pointer; /* pointer/shared_pointer.c */
    struct sluice_collective_state *collective;   /* collective/collective.c */
    sluice_region_t region;                       /* collective/regions.c; of the latest two-phase write */
    struct sluice_small_write_state *small_write; /* collective/small_write_shm.c */
    struct sluice_rendezvous *rendezvous;         /* async/rendezvous.c */
    atomic_int pending_operation_count;           /* async/operation.c */
    struct sluice_operation *split_operation;     /* async/split.c; between a _begin and its _end */
    struct sluice_write_behind *write_behind;     /* write_behind/; nullptr without its preloaded library */
} sluice_file_t;

sluice_status_t sluice_check_amode(int amode, bool is_same_on_all_ranks);

/* Fail unless the access mode allows a write or a read, and access other than at the shared file pointer. */
sluice_status_t sluice_file_check_access(const sluice_file_t *file, bool is_write);
sluice_status_t sluice_file_check_random_access(const sluice_file_t *file);

/* Reports a failure of the MPI call `call_name`, and returns the MPI error class. */
static inline int sluice_file_report(const sluice_file_t *file, const char *call_name, sluice_status_t status)
{
    return status ? sluice_report_mpi_error(status, file->path, call_name) : MPI_SUCCESS;
}

/* Logs the route that a call takes, for io_ompio_verbose_routes. */
void sluice_file_log_route(const sluice_file_t *file, const char *call_name, const char *route_name);
