/* A PMPI tool. Rank 0 prints the name of each intercepted call. */
#include <mpi.h>
#include <stdio.h>

static void log_call(const char *call)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("wrapped %s\n", call);
}

#define WRAP(call, parameters, ...)           \
    int MPI_File_##call parameters            \
    {                                         \
        log_call(#call);                      \
        return PMPI_File_##call(__VA_ARGS__); \
    }

WRAP(open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file), comm, name, mode, info,
     file)
WRAP(close, (MPI_File * file), file)
WRAP(get_info, (MPI_File file, MPI_Info *info), file, info)
WRAP(set_view,
     (MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype type, const char *datarep,
      MPI_Info info),
     file, displacement, etype, type, datarep, info)
WRAP(write_all, (MPI_File file, const void *buffer, int count, MPI_Datatype type, MPI_Status *status), file,
     buffer, count, type, status)
WRAP(read_all, (MPI_File file, void *buffer, int count, MPI_Datatype type, MPI_Status *status), file, buffer,
     count, type, status)
