/* profiled MODE COUNT NAME: performs I/O whose call and byte counts profile.sh asserts. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGE_BYTES = 4 << 20 };
static char data[LARGE_BYTES];
static int rank;

static MPI_File open_file(const char *name, const char *cb_write)
{
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", cb_write);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_Info_free(&info);
    return file;
}

static void run_mixed_io(const char *name, int count)
{
    MPI_Request request;
    MPI_Offset offset = (MPI_Offset)rank * LARGE_BYTES;
    MPI_File file = open_file(name, "enable");
    MPI_File_write_at_all(file, offset, data, LARGE_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_File_read_at(file, offset + i % 1000, data, 25, MPI_INT, MPI_STATUS_IGNORE);
    for (int is_large = 0; is_large < 2; is_large++) {
        MPI_File_iwrite_at(file, offset, data, is_large ? LARGE_BYTES : 8, MPI_BYTE, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
    MPI_File_read_at(file, 1 << 30, data, LARGE_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    for (int i = 0; i < count / 1000; i++) {
        file = open_file(name, "disable");
        MPI_File_write_at_all(file, offset, data, 10, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    file = open_file("never closed", "automatic");
    MPI_File_write_ordered(file, data, 7, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void open_many_files(const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        char path[256];
        snprintf(path, sizeof path, "%s%d", name, i);
        MPI_File file = open_file(path, "automatic");
        MPI_File_close(&file);
    }
}

static void write_and_crash(const char *name, int count)
{
    MPI_File file = open_file(name, "automatic");
    for (int i = 0; i < count; i++) {
        usleep(100000);
        MPI_File_write(file, data, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_write_shared(file, data, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    raise(SIGKILL);
}

static void fill_buffer_and_crash(const char *name, int count)
{
    MPI_File file = open_file(name, "automatic");
    for (int i = 0; i < count; i++)
        MPI_File_write_at(file, (MPI_Offset)i * 2000, data, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    const char *mode = argv[1];
    void (*run_mode)(const char *, int) = strcmp(mode, "mix") == 0    ? run_mixed_io
                                          : strcmp(mode, "many") == 0 ? open_many_files
                                          : strcmp(mode, "fill") == 0 ? fill_buffer_and_crash
                                                                      : write_and_crash;
    run_mode(argv[3], (int)strtol(argv[2], nullptr, 10));
    MPI_Finalize();
    return 0;
}
