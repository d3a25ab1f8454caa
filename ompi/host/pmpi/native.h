/* The MPI library's own definitions of the calls that the preload front end both intercepts and needs. Their
 * PMPI_ names resolve to the front end. */
#pragma once

#include "config.h"

#include <mpi.h>

/* clang-format off */
#ifdef MPI_SESSION_NULL
#define SLUICE_SESSION_CALLS(X) X(MPI_Session_init) X(MPI_Session_finalize)
#else
#define SLUICE_SESSION_CALLS(X)
#endif

#ifdef HAVE_PMPI_REQUEST_GET_STATUS_ALL
#define SLUICE_STATUS_ARRAY_CALLS(X) \
    X(MPI_Request_get_status_all) X(MPI_Request_get_status_any) X(MPI_Request_get_status_some)
#else
#define SLUICE_STATUS_ARRAY_CALLS(X)
#endif

#ifdef HAVE_PMPI_FILE_C2F
#define SLUICE_C2F_CALLS(X) X(MPI_File_c2f) X(MPI_File_f2c)
#else
#define SLUICE_C2F_CALLS(X)
#endif

#ifdef HAVE_PMPI_FILE_TOINT
#define SLUICE_TOINT_CALLS(X) X(MPI_File_toint) X(MPI_File_fromint)
#else
#define SLUICE_TOINT_CALLS(X)
#endif

/* MPICH's Fortran bindings create their error handlers with this. */
#ifdef HAVE_PMPIX_FILE_CREATE_ERRHANDLER_X
#define SLUICE_MPICH_CALLS(X) X(MPIX_File_create_errhandler_x)
#else
#define SLUICE_MPICH_CALLS(X)
#endif

#define SLUICE_WRAPPED_CALLS(X) \
    X(MPI_Init) X(MPI_Init_thread) X(MPI_Finalize) X(MPI_Error_string) \
    X(MPI_Wait) X(MPI_Waitall) X(MPI_Waitany) X(MPI_Waitsome) \
    X(MPI_Test) X(MPI_Testall) X(MPI_Testany) X(MPI_Testsome) X(MPI_Request_get_status) \
    X(MPI_File_create_errhandler) X(MPI_File_get_errhandler) X(MPI_File_set_errhandler) \
    SLUICE_SESSION_CALLS(X) SLUICE_STATUS_ARRAY_CALLS(X) SLUICE_C2F_CALLS(X) SLUICE_TOINT_CALLS(X) \
    SLUICE_MPICH_CALLS(X)
/* clang-format on */

#define SLUICE_NATIVE_MEMBER(name) typeof(P##name) *name;
extern struct sluice_native {
    SLUICE_WRAPPED_CALLS(SLUICE_NATIVE_MEMBER)
} sluice_native;

/* `libmpi` is from dlopen. Returns nullptr, or the name of a call that it lacks. */
const char *sluice_native_load(void *libmpi);
