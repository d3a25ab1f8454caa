/* The engine's API: the only header of the engine that a front end includes. Counts and offsets have 64 bits,
 * and the only MPI types are the standard's handles.
 *
 * Each function that returns an int implements the MPI call of its name. It logs the message of a failure,
 * and returns the MPI error class. The front end checks for null and uncommitted handles and negative counts,
 * fills in the MPI_Status, and invokes the error handler. */
#pragma once

#include "opal/common.h"

#include <mpi.h>

#pragma GCC visibility push(default)

typedef struct sluice_file sluice_file_t;

/* ---- The process ---- */

/* Registers the parameters io_<io_name>_*, and returns the priority for MPI_File_open or MPI_File_delete. */
void sluice_register_parameters(const char *io_name);
int sluice_get_priority(bool is_delete);
/* Registers the parameters of a sluice_component_t that the host has loaded. */
void sluice_register_component(const char *framework, const void *component);
/* Does nothing unless `io_name` was the last registered: the host calls every loaded io component. With
 * `has_large_counts`, the conversion functions are of the type MPI_Datarep_conversion_function_c. */
int sluice_register_datarep(const char *io_name, const char *name, void (*read_fn)(), void (*write_fn)(),
                            bool has_large_counts, MPI_Datarep_extent_function *extent_fn, void *extra_state);

/* ---- Hints ---- */

typedef void sluice_info_visitor_t(void *argument, const char *key, const char *value);

/* An info object: `for_each` calls `visit` with each of its keys. */
typedef struct {
    void (*for_each)(void *object, sluice_info_visitor_t *visit, void *argument);
    void *object;
} sluice_info_t;

/* Applies the hints that Sluice knows. Returns whether there were any. */
bool sluice_file_set_info(sluice_file_t *file, sluice_info_t info);
/* Applies one hint. Returns whether the key now has that value. */
bool sluice_file_set_hint(sluice_file_t *file, const char *key, const char *value);
/* Visits every key that MPI_File_get_info may show. The value is nullptr if it is not shown now. */
void sluice_file_get_info(const sluice_file_t *file, sluice_info_visitor_t *visit, void *argument);
/* Returns those entries in a new info object. */
int sluice_file_create_info(const sluice_file_t *file, MPI_Info *info);

/* ---- File manipulation ---- */

/* `handle` is what the file's requests refer to. */
int sluice_file_open(MPI_Comm comm, const char *filename, int amode, sluice_info_t info, MPI_File handle,
                     sluice_file_t **file);
/* Frees the file, after a failure too. */
int sluice_file_close(sluice_file_t *file);
int sluice_file_delete(const char *filename);
/* The private communicator, which has the group of the one at open, and MPI_ERRORS_RETURN. */
MPI_Comm sluice_file_get_comm(const sluice_file_t *file);
int sluice_file_get_amode(const sluice_file_t *file, int *amode);
int sluice_file_get_size(sluice_file_t *file, int64_t *size);
int sluice_file_set_size(sluice_file_t *file, int64_t size);
int sluice_file_preallocate(sluice_file_t *file, int64_t size);
int sluice_file_sync(sluice_file_t *file);
int sluice_file_get_atomicity(const sluice_file_t *file, int *flag);
int sluice_file_set_atomicity(sluice_file_t *file, bool is_atomic);

/* ---- Views and file pointers ---- */

/* Sets `*is_info_applied` to what sluice_file_set_info would return. A failure changes no hint. */
int sluice_file_set_view(sluice_file_t *file, int64_t disp, MPI_Datatype etype, MPI_Datatype filetype,
                         const char *datarep, sluice_info_t info, bool *is_info_applied);
int sluice_file_get_view(const sluice_file_t *file, int64_t *disp, MPI_Datatype *etype,
                         MPI_Datatype *filetype, char *datarep);
int sluice_file_get_type_extent(const sluice_file_t *file, MPI_Datatype datatype, int64_t *extent);
int sluice_file_get_byte_offset(const sluice_file_t *file, int64_t offset, int64_t *disp);
int sluice_file_seek(sluice_file_t *file, int64_t offset, int whence);
int sluice_file_get_position(const sluice_file_t *file, int64_t *offset);
int sluice_file_seek_shared(sluice_file_t *file, int64_t offset, int whence);
int sluice_file_get_position_shared(sluice_file_t *file, int64_t *offset);

/* ---- Data access ---- */

/* The kind of a data access call is a sum of these. With neither of the last two, it uses the individual
 * pointer. */
enum {
    SLUICE_READ = 0,
    SLUICE_WRITE = 1,
    SLUICE_COLLECTIVE = 2,
    SLUICE_SHARED_POINTER = 4,
    SLUICE_EXPLICIT_OFFSET = 32,
    SLUICE_ORDERED = SLUICE_SHARED_POINTER | SLUICE_COLLECTIVE,
};

typedef struct {
    const char *name; /* of the MPI function, with static storage */
    int kind;
    int64_t offset, count;
    void *buffer;
    MPI_Datatype datatype;
} sluice_call_t;

/* `*bytes` is the count for the MPI_Status, after a failure too. */
int sluice_file_transfer(sluice_file_t *file, const sluice_call_t *call, int64_t *bytes);
int sluice_file_start_transfer(sluice_file_t *file, const sluice_call_t *call, MPI_Request *request);
int sluice_file_begin_split(sluice_file_t *file, const sluice_call_t *call);
int sluice_file_end_split(sluice_file_t *file, const char *call_name, int kind, int64_t *bytes);

#pragma GCC visibility pop
