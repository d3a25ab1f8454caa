/* steps FILE STEP...: each rank opens FILE and performs the steps. A number writes that many records, which
 * the ranks interleave, from the start of the file. Each such step has the next letter as its data. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_SIZE = 16 };

static int rank, rank_count;
static MPI_File file;
static MPI_Win window;

static void write_records(long record_count)
{
    static char letter = 'a';
    char record[RECORD_SIZE + 1];
    for (long i = rank; i < record_count * rank_count; i += rank_count) {
        snprintf(record, sizeof record, "%c %13d\n", letter, (int)i);
        MPI_File_write_at(file, i * RECORD_SIZE, record, RECORD_SIZE, MPI_CHAR, MPI_STATUS_IGNORE);
    }
    letter++;
}

static void print_hint()
{
    MPI_Info info;
    char value[MPI_MAX_INFO_VAL] = "";
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "sluice_write_behind", sizeof value - 1, value, &(int){});
    MPI_Info_free(&info);
    printf("hint=%s\n", value);
    fflush(stdout);
}

/* Makes no MPI call. */
static void wait_for_size(const char *path, long size)
{
    alarm(60);
    for (struct stat info; stat(path, &info) != 0 || info.st_size < size;)
        usleep(10000);
}

/* Each rank first adds a byte to the file "ready". */
static void wait_for_release()
{
    FILE *ready = fopen("ready", "a");
    if (!ready || fputc('x', ready) == EOF || fclose(ready) != 0)
        abort();
    wait_for_size("release", 1);
}

static void write_one_record()
{
    write_records(1);
}

static void run_step(const char *step, const char *path)
{
    if (strcmp(step, "hint") == 0)
        print_hint();
    else if (strcmp(step, "barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    else if (strcmp(step, "window") == 0)
        MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){}, &window);
    else if (strcmp(step, "free-window") == 0)
        MPI_Win_free(&window);
    else if (strcmp(step, "close") == 0)
        MPI_File_close(&file);
    else if (strcmp(step, "finalize") == 0)
        MPI_Finalize();
    else if (strcmp(step, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    else if (strcmp(step, "write-at-exit") == 0)
        atexit(write_one_record);
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(step, "wait-for-data") == 0)
        wait_for_size(path, 1);
    else if (strcmp(step, "wait-for-release") == 0)
        wait_for_release();
    else if (strcmp(step, "fork") == 0 && fork() == 0)
        exit(0);
    else if (strcmp(step, "fork") == 0)
        wait(nullptr);
    else
        write_records(strtol(step, nullptr, 10));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int i = 2; i < argc; i++)
        run_step(argv[i], argv[1]);
}
