/*
 * sigbus before|after|none, for test/mpi/sigbus.sh.
 * Faults on a mapping of its own, with a handler set before Sluice's first use, after it, or not at all.
 */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 4 << 20, EXTENT_LENGTH = 128 };

static int program_fd;
static volatile char *program_mapping;
static volatile sig_atomic_t fault_count;

static void require_true(int condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "sigbus: %s\n", message);
    _exit(1);
}

/* Extends the program's file. A fault at any other address is Sluice's, and must not reach this handler. */
static void handle_sigbus(int, siginfo_t *info, void *)
{
    if (info->si_addr != program_mapping || ftruncate(program_fd, SIZE) != 0)
        _exit(3);
    fault_count++;
}

static void install_handler()
{
    struct sigaction action = {.sa_sigaction = handle_sigbus, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, nullptr);
}

/* Sluice uses a mapping for a large strided read, which installs its SIGBUS handler. */
static int read_strided(MPI_File file)
{
    static char buffer[SIZE / 2];
    MPI_Status status;
    MPI_Datatype filetype;
    int count;
    MPI_Type_vector(SIZE / 2 / EXTENT_LENGTH, EXTENT_LENGTH, 2 * EXTENT_LENGTH, MPI_CHAR, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, 0, MPI_CHAR, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    MPI_File_read(file, buffer, sizeof buffer, MPI_CHAR, &status);
    MPI_Get_count(&status, MPI_CHAR, &count);
    return count;
}

int main(int argc, char **argv)
{
    static char data[SIZE];
    MPI_File file;
    require_true(argc == 2, "give before, after or none");
    MPI_Init(nullptr, nullptr);
    if (strcmp(argv[1], "before") == 0)
        install_handler();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, data, SIZE, MPI_CHAR, MPI_STATUS_IGNORE);
    require_true(read_strided(file) == SIZE / 2, "the file is short");
    if (strcmp(argv[1], "after") == 0)
        install_handler();
    require_true(truncate("data", 0) == 0 && read_strided(file) == 0, "read from a truncated file");

    program_fd = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);
    program_mapping = mmap(nullptr, SIZE, PROT_WRITE, MAP_SHARED, program_fd, 0);
    puts("about to fault");
    fflush(stdout);
    *program_mapping = 1;
    require_true(fault_count == 1, "the handler did not run once");
    MPI_File_close(&file);
    require_true(ftruncate(program_fd, 0) == 0, "cannot truncate");
    *program_mapping = 1;
    require_true(fault_count == 2, "the handler was lost at close");
    MPI_Finalize();
    return 0;
}
