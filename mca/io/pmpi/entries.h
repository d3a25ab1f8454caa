/* The calls that the preload front end intercepts. For each, libsluice exports sluice_enter_<name>, to which
 * libsluice-preload forwards both the call and its PMPI_ form. */
#pragma once

#include "mca/io/base/call_table.h"
#include "ompi/host/pmpi/native.h"

/* A user of SLUICE_INTERCEPTED_CALLS first defines SLUICE_INTERCEPT(name). */
/* clang-format off */
#define SLUICE_INTERCEPT_ROW(name, ...) SLUICE_INTERCEPT(MPI_File_##name)
#define SLUICE_INTERCEPT_BLOCKING(name) SLUICE_INTERCEPT(name)
#define SLUICE_INTERCEPT_NONBLOCKING(name) SLUICE_INTERCEPT(name)
#define SLUICE_INTERCEPT_BEGIN(name) SLUICE_INTERCEPT(name)
#define SLUICE_INTERCEPT_END(name) /* it has no count */
#define SLUICE_INTERCEPT_LARGE_ROW(name, form, ...) SLUICE_INTERCEPT_##form(MPI_File_##name##_c)

#if MPI_VERSION >= 4
#define SLUICE_LARGE_COUNT_CALLS \
    SLUICE_DATA_ACCESS_CALLS(SLUICE_INTERCEPT_LARGE_ROW) \
    SLUICE_INTERCEPT(MPI_File_get_type_extent_c) SLUICE_INTERCEPT(MPI_Register_datarep_c)
#else
#define SLUICE_LARGE_COUNT_CALLS
#endif

#define SLUICE_INTERCEPTED_CALLS \
    SLUICE_DATA_ACCESS_CALLS(SLUICE_INTERCEPT_ROW) \
    SLUICE_FORWARDED_CALLS(SLUICE_INTERCEPT_ROW, SLUICE_INTERCEPT_ROW) \
    SLUICE_INTERCEPT(MPI_File_open) SLUICE_INTERCEPT(MPI_File_close) SLUICE_INTERCEPT(MPI_File_delete) \
    SLUICE_INTERCEPT(MPI_File_set_view) SLUICE_INTERCEPT(MPI_File_get_group) \
    SLUICE_INTERCEPT(MPI_File_get_info) SLUICE_INTERCEPT(MPI_File_set_info) \
    SLUICE_INTERCEPT(MPI_File_call_errhandler) SLUICE_INTERCEPT(MPI_Register_datarep) \
    SLUICE_LARGE_COUNT_CALLS SLUICE_WRAPPED_CALLS(SLUICE_INTERCEPT)
/* clang-format on */

#define SLUICE_INTERCEPT(name) SLUICE_API typeof(P##name) sluice_enter_##name;
SLUICE_INTERCEPTED_CALLS
#undef SLUICE_INTERCEPT

#ifdef OPEN_MPI
/* Open MPI's Fortran bindings create an error handler without a C call. */
SLUICE_API void sluice_enter_fortran_create_errhandler(void (*function)(), MPI_Fint *errhandler,
                                                       MPI_Fint *error);
#endif

/* Precedes every entry point. `libmpi` is from dlopen. Returns nullptr, or the reason why the library's own
 * MPI-IO must serve this process; "" if the user has selected that. */
SLUICE_API const char *sluice_pmpi_activate(void *libmpi);
