/*
 * scattered FILE EXTENT_BYTES: times 1,024 extents of EXTENT_BYTES, 256 KiB apart, to compare fbtl
 * components. It prints the minimum of five repetitions in milliseconds, and does not verify the data.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXTENT_COUNT = 1024, STRIDE = 256 << 10, REPEAT_COUNT = 5 };
enum { WRITE_NEW, OVERWRITE, READ_COLD, READ_CACHED, PHASE_COUNT };

static void evict_page_cache(const char *path)
{
    int fd = open(path, O_RDONLY);
    fsync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
}

static void time_phases(const char *path, MPI_Datatype filetype, char *data, int size,
                        double *min_milliseconds)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, path,
                  MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, 0, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (phase == READ_COLD)
            evict_page_cache(path);
        double start = MPI_Wtime();
        if (phase < READ_COLD)
            MPI_File_write_at(file, 0, data, size, MPI_BYTE, MPI_STATUS_IGNORE);
        else
            MPI_File_read_at(file, 0, data, size, MPI_BYTE, MPI_STATUS_IGNORE);
        double elapsed_milliseconds = 1e3 * (MPI_Wtime() - start);
        if (min_milliseconds[phase] == 0 || elapsed_milliseconds < min_milliseconds[phase])
            min_milliseconds[phase] = elapsed_milliseconds;
    }
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    long extent_length = argc == 3 ? strtol(argv[2], nullptr, 10) : 0;
    char *data = extent_length > 0 && extent_length <= STRIDE ? calloc(EXTENT_COUNT, extent_length) : nullptr;
    if (!data) {
        fputs("usage: scattered FILE EXTENT_BYTES\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Datatype filetype;
    MPI_Type_vector(EXTENT_COUNT, (int)extent_length, STRIDE, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    double min_milliseconds[PHASE_COUNT] = {};
    for (int i = 0; i < REPEAT_COUNT; i++)
        time_phases(argv[1], filetype, data, EXTENT_COUNT * (int)extent_length, min_milliseconds);
    printf("new %.1f, overwrite %.1f, cold read %.1f, cached read %.1f\n", min_milliseconds[WRITE_NEW],
           min_milliseconds[OVERWRITE], min_milliseconds[READ_COLD], min_milliseconds[READ_CACHED]);
    MPI_Type_free(&filetype);
    free(data);
    return MPI_Finalize();
}
