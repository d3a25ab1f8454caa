/*
 * table_netcdf4 FILE: each rank writes one column of a netCDF-4 variable, in the default, independent mode,
 * and reads back the next rank's. sluice run --write-behind mpirun -np 4 ./table_netcdf4 table.nc
 */
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>

enum { ROWS = 1000 };

static void check_status(int status)
{
    if (status == NC_NOERR)
        return;
    fprintf(stderr, "table_netcdf4: %s\n", nc_strerror(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    int rank, rank_count, file, dimensions[2], variable, column[ROWS], mismatch_count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    const char *name = argc > 1 ? argv[1] : "table.nc";
    const size_t sizes[] = {ROWS, 1};
    int next_rank = (rank + 1) % rank_count;

    for (int i = 0; i < ROWS; i++)
        column[i] = i * rank_count + rank;
    check_status(nc_create_par(name, NC_CLOBBER | NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check_status(nc_def_dim(file, "row", ROWS, &dimensions[0]));
    check_status(nc_def_dim(file, "rank", rank_count, &dimensions[1]));
    check_status(nc_def_var(file, "table", NC_INT, 2, dimensions, &variable));
    check_status(nc_enddef(file));
    check_status(nc_put_vara_int(file, variable, (size_t[]){0, rank}, sizes, column));
    check_status(nc_close(file));

    check_status(nc_open_par(name, NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check_status(nc_get_vara_int(file, variable, (size_t[]){0, next_rank}, sizes, column));
    check_status(nc_close(file));
    for (int i = 0; i < ROWS; i++)
        mismatch_count += column[i] != i * rank_count + next_rank;
    MPI_Finalize();
    return mismatch_count != 0;
}
