/* error_string sequential|threads|ranks: MPI_Error_string never names a file other than the one that failed.
 * The strings are per-process state, so each scenario needs a new process. */
#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char GENERIC_TEXT[] = "MPI_ERR_NO_SUCH_FILE: no such file or directory";

static int open_absent_file(MPI_Comm comm, const char *name)
{
    MPI_File file;
    int code = MPI_File_open(comm, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    assert(code == MPI_ERR_NO_SUCH_FILE);
    return code;
}

/* Fails if the string names a file other than `name`. Returns whether it names `name`. */
static bool check_error_string(int code, const char *name)
{
    char actual[MPI_MAX_ERROR_STRING], expected[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, actual, &length);
    snprintf(expected, sizeof expected, "%s: %s", GENERIC_TEXT, name);
    assert(strcmp(actual, GENERIC_TEXT) == 0 || strcmp(actual, expected) == 0);
    return strcmp(actual, expected) == 0;
}

static void *repeat_failed_open(void *name)
{
    for (int i = 0; i < 1000; i++)
        check_error_string(open_absent_file(MPI_COMM_SELF, name), name);
    return nullptr;
}

int main(int, char **argv)
{
    int rank, thread_level;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "sequential") == 0) {
        int first_code = open_absent_file(MPI_COMM_WORLD, "first");
        assert(check_error_string(first_code, "first"));
        int second_code = open_absent_file(MPI_COMM_WORLD, "second");
        check_error_string(first_code, "first");
        check_error_string(second_code, "second");
        open_absent_file(MPI_COMM_WORLD, "first");
        check_error_string(second_code, "second");
    } else if (strcmp(argv[1], "threads") == 0) {
        pthread_t thread;
        assert(pthread_create(&thread, nullptr, repeat_failed_open, "first") == 0);
        repeat_failed_open("second");
        pthread_join(thread, nullptr);
    } else {
        check_error_string(open_absent_file(MPI_COMM_WORLD, rank == 0 ? "present" : "absent"), "absent");
    }
    MPI_Finalize();
    return 0;
}
