/* What a process can know before MPI_Init, and without being linked against the MPI library. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
/* True if library_version, from MPI_Get_library_version, has the major and minor version of our headers. */
static inline bool sluice_is_host_series(const char *library_version)
{
    char prefix[32];
    int length = snprintf(prefix, sizeof prefix, "Open MPI v%d.%d.", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION);
    return strncmp(library_version, prefix, length) == 0;
}
#else
/* The soname of any other library identifies its ABI. */
static inline bool sluice_is_host_series(const char *)
{
    return true;
}
#endif

/* True in rank 0 of MPI_COMM_WORLD and in a process without a launcher. */
static inline bool sluice_is_launcher_rank_zero()
{
    const char *rank = getenv("PMIX_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    return !rank || strcmp(rank, "0") == 0;
}
