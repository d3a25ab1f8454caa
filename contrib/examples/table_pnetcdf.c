/*
 * table_pnetcdf FILE: each rank writes one column of a netCDF variable, and reads back the next rank's.
 *   mpicc table_pnetcdf.c -lpnetcdf -o table_pnetcdf && sluice run mpirun -np 4 ./table_pnetcdf table.nc
 */
#include <mpi.h>
#include <pnetcdf.h>
#include <stdio.h>

enum { ROWS = 1000 };

static void check_status(int status)
{
    if (status == NC_NOERR)
        return;
    fprintf(stderr, "table_pnetcdf: %s\n", ncmpi_strerror(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    int rank, rank_count, file, dimensions[2], variable, column[ROWS], mismatch_count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    const char *name = argc > 1 ? argv[1] : "table.nc";
    const MPI_Offset sizes[] = {ROWS, 1}, next_rank = (rank + 1) % rank_count;

    for (int i = 0; i < ROWS; i++)
        column[i] = i * rank_count + rank;
    check_status(ncmpi_create(MPI_COMM_WORLD, name, NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &file));
    check_status(ncmpi_def_dim(file, "row", NC_UNLIMITED, &dimensions[0]));
    check_status(ncmpi_def_dim(file, "rank", rank_count, &dimensions[1]));
    check_status(ncmpi_def_var(file, "table", NC_INT, 2, dimensions, &variable));
    check_status(ncmpi_enddef(file));
    check_status(ncmpi_put_vara_int_all(file, variable, (MPI_Offset[]){0, rank}, sizes, column));
    check_status(ncmpi_close(file));

    check_status(ncmpi_open(MPI_COMM_WORLD, name, NC_NOWRITE, MPI_INFO_NULL, &file));
    check_status(ncmpi_get_vara_int_all(file, variable, (MPI_Offset[]){0, next_rank}, sizes, column));
    check_status(ncmpi_close(file));
    for (int i = 0; i < ROWS; i++)
        mismatch_count += column[i] != (MPI_Offset)i * rank_count + next_rank;
    MPI_Finalize();
    return mismatch_count != 0;
}
