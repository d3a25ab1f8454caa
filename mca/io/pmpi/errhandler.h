/* Error handlers. The library owns the objects and the default on MPI_FILE_NULL, but can invoke them only on
 * its own files. So the front end records the function of each, and calls it itself. */
#pragma once

#include <mpi.h>

/* Returns a new reference to the error handler of MPI_FILE_NULL. */
MPI_Errhandler sluice_errhandler_get_default();

/* MPI_Abort, after the caller has logged the reason. */
void sluice_abort_job(int code);

/* Invokes the error handler of `handle`, which may be MPI_FILE_NULL, and returns `code`. */
[[gnu::cold]] int sluice_errhandler_invoke(MPI_File handle, int code, const char *call_name);

static inline int sluice_raise_error(MPI_File handle, int code, const char *call_name)
{
    return code == MPI_SUCCESS ? code : sluice_errhandler_invoke(handle, code, call_name);
}

static inline int sluice_raise_invalid_file(const char *call_name)
{
    return sluice_errhandler_invoke(MPI_FILE_NULL, MPI_ERR_FILE, call_name);
}
