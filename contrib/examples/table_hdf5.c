/*
 * table_hdf5 FILE: each rank writes one column of an HDF5 dataset, and reads back the next rank's.
 *   h5pcc table_hdf5.c -o table_hdf5 && sluice run mpirun -np 4 ./table_hdf5 table.h5
 */
#include <hdf5.h>
#include <mpi.h>

enum { ROWS = 1000 };

static int rank, rank_count;

static herr_t transfer_column(hid_t dataset, int index, int writing, int column[ROWS])
{
    hid_t file_space = H5Dget_space(dataset), memory_space = H5Screate_simple(1, (hsize_t[]){ROWS}, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Sselect_hyperslab(file_space, H5S_SELECT_SET, (hsize_t[]){0, index}, NULL, (hsize_t[]){ROWS, 1}, NULL);
    herr_t result = writing ? H5Dwrite(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer, column)
                            : H5Dread(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer, column);
    H5Pclose(transfer);
    H5Sclose(memory_space);
    H5Sclose(file_space);
    return result;
}

/* write_table and verify_table return nonzero on failure. */
static int write_table(const char *name, hid_t access)
{
    int column[ROWS];
    for (int i = 0; i < ROWS; i++)
        column[i] = i * rank_count + rank;
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t dataspace = H5Screate_simple(2, (hsize_t[]){ROWS, rank_count}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, 0); /* so that every run writes the same bytes */
    hid_t dataset = H5Dcreate2(file, "table", H5T_NATIVE_INT, dataspace, H5P_DEFAULT, creation, H5P_DEFAULT);
    herr_t result = transfer_column(dataset, rank, 1, column);
    H5Dclose(dataset);
    H5Pclose(creation);
    H5Sclose(dataspace);
    return H5Fclose(file) < 0 || result < 0;
}

static int verify_table(const char *name, hid_t access)
{
    int column[ROWS] = {0}, next_rank = (rank + 1) % rank_count;
    hid_t file = H5Fopen(name, H5F_ACC_RDONLY, access), dataset = H5Dopen2(file, "table", H5P_DEFAULT);
    int failed = transfer_column(dataset, next_rank, 0, column) < 0;
    H5Dclose(dataset);
    H5Fclose(file);
    for (int i = 0; i < ROWS; i++)
        failed |= column[i] != i * rank_count + next_rank;
    return failed;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    int failed = argc != 2 || write_table(argv[1], access) || verify_table(argv[1], access);
    H5Pclose(access);
    MPI_Finalize();
    return failed;
}
