/* A PMPI tool in the manner of Darshan: it also exports the PMPI_ names, to see Fortran's calls, and so finds
 * the next definitions with dlsym. Rank 0 prints the name of each intercepted call. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define WRAP(call, parameters, ...)                                                \
    int MPI_File_##call parameters                                                 \
    {                                                                              \
        int rank;                                                                  \
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);                                     \
        if (rank == 0)                                                             \
            printf("wrapped %s\n", #call);                                         \
        __typeof__(PMPI_File_##call) *next = dlsym(RTLD_NEXT, "PMPI_File_" #call); \
        return next(__VA_ARGS__);                                                  \
    }                                                                              \
    int PMPI_File_##call parameters __attribute__((alias("MPI_File_" #call)));

WRAP(open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file), comm, name, mode, info,
     file)
WRAP(close, (MPI_File * file), file)
WRAP(write_all, (MPI_File file, const void *buffer, int count, MPI_Datatype type, MPI_Status *status), file,
     buffer, count, type, status)
