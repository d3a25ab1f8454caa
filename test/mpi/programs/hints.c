/* hints [KEY VALUE]..., for test/mpi/hints_file.sh. Opens a file with these hints, and prints those in
 * effect. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int rank, rank_count, key_count, found;
    MPI_Info requested_info, effective_info;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Info_create(&requested_info);
    for (int i = 1; i + 1 < argc; i += 2)
        MPI_Info_set(requested_info, argv[i], argv[i + 1]);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, requested_info, &file);
    MPI_File_get_info(file, &effective_info);
    MPI_Info_get_nkeys(effective_info, &key_count);
    for (int i = 0; rank == rank_count - 1 && i < key_count; i++) {
        MPI_Info_get_nthkey(effective_info, i, key);
        MPI_Info_get(effective_info, key, MPI_MAX_INFO_VAL, value, &found);
        printf("%s=%s\n", key, value);
    }
    MPI_Info_free(&effective_info);
    MPI_Info_free(&requested_info);
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
