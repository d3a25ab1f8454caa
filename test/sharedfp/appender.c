/*
 * appender FILE STEP..., for the scripts in this directory: every rank opens FILE and executes the steps.
 * A step is a name in the table below, or a number of records to write. A record is a line "RANK NUMBER".
 * The steps that start with + are executed before the open.
 */
#include "test/support/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_BYTES = 16, STEP_RECORD_COUNT = 10 };

static MPI_File file;
static int rank, written_count, access_mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
static bool clock_is_skewed, locks_are_refused, locks_are_local, udp_is_refused, directory_is_read_only;
static bool creation_has_races, has_lost_race;

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock_is_skewed && clock == CLOCK_REALTIME)
        time->tv_sec += 3600 * rank - 60 * (written_count % 7);
    return result;
}

EXPORT int fcntl(int fd, int command, ...)
{
    void *argument = GET_VARIADIC_ARGUMENT(void *);
    /* With one rank on each node, a node-local lock never conflicts. */
    if (locks_are_local && (command == F_OFD_GETLK || command == F_GETLK)) {
        ((struct flock *)argument)->l_type = F_UNLCK;
        return 0;
    }
    if (locks_are_local &&
        (command == F_OFD_SETLK || command == F_OFD_SETLKW || command == F_SETLK || command == F_SETLKW))
        return 0;
    if (!locks_are_refused || (command != F_OFD_SETLK && command != F_OFD_SETLKW))
        return (int)syscall(SYS_fcntl, fd, command, argument);
    errno = ENOLCK;
    return -1;
}

/* On GlusterFS, O_CREAT without O_EXCL fails with EEXIST if another node has just created the file. */
EXPORT int open(const char *path, int flags, ...)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, GET_MODE_ARGUMENT(flags));
    if (fd < 0 || !creation_has_races || (flags & (O_CREAT | O_EXCL)) != O_CREAT)
        return fd;
    has_lost_race = !has_lost_race;
    if (!has_lost_race)
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

EXPORT int socket(int family, int type, int protocol)
{
    if (!udp_is_refused || (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != SOCK_DGRAM)
        return (int)syscall(SYS_socket, family, type, protocol);
    errno = EACCES;
    return -1;
}

/* File modes do not restrict root, so the working directory is read-only only to this call. */
EXPORT int faccessat(int directory_fd, const char *path, int mode, int)
{
    struct stat actual, working_directory;
    if (!directory_is_read_only || !(mode & W_OK) || stat(path, &actual) || stat(".", &working_directory) ||
        actual.st_ino != working_directory.st_ino || actual.st_dev != working_directory.st_dev)
        return (int)syscall(SYS_faccessat, directory_fd, path, mode);
    errno = EROFS;
    return -1;
}

static void write_records(long count)
{
    for (char line[32]; count > 0; count--) {
        snprintf(line, sizeof line, "%3d %11d\n", rank, written_count++);
        MPI_File_write_shared(file, line, RECORD_BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    }
}

static void skew_clock()
{
    clock_is_skewed = true;
}

static void enable_creation_races()
{
    creation_has_races = true;
}

static void refuse_locks()
{
    locks_are_refused = true;
}

/* From byte 100: three times two records with a gap between, then a longer gap. */
static void set_view()
{
    MPI_Datatype pair, pairs, filetype;
    MPI_Type_vector(2, RECORD_BYTES, RECORD_BYTES + 3, MPI_CHAR, &pair);
    MPI_Type_create_hvector(3, 1, 50, pair, &pairs);
    MPI_Type_create_resized(pairs, 0, 200, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, 100, MPI_CHAR, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&pair);
    MPI_Type_free(&pairs);
    MPI_Type_free(&filetype);
}

static void sync_file()
{
    MPI_File_sync(file);
}

static void close_file()
{
    MPI_File_close(&file);
}

/* Creates the file "waiting", which holds the process ID of mpirun, and blocks until it is removed. */
static void wait_for_script()
{
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *marker_file = rank == 0 ? fopen("waiting", "w") : nullptr;
    if (marker_file) {
        fprintf(marker_file, "%d\n", getppid());
        fclose(marker_file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    while (access("waiting", F_OK) == 0)
        usleep(10000);
}

/* Ensures that rank 0 enters its next call first. */
static void delay_nonzero_ranks()
{
    if (rank > 0)
        usleep(200000);
}

static void kill_all_ranks()
{
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

static void localize_locks()
{
    locks_are_local = true;
}

/* Rank 0 can still start its server. */
static void refuse_udp()
{
    udp_is_refused = rank > 0;
}

static void protect_directory()
{
    directory_is_read_only = true;
}

static void select_read_only_mode()
{
    access_mode = MPI_MODE_RDONLY;
}

static void unshare_ipc()
{
    if (unshare(CLONE_NEWIPC) != 0)
        abort();
}

static void unshare_network()
{
    if (unshare(CLONE_NEWNET) != 0)
        abort();
}

/* Rank 0 makes no MPI call until rank 1 has written. */
static void write_during_computation()
{
    alarm(30);
    while (rank == 0 && rmdir("written") != 0)
        usleep(10000);
    write_records(STEP_RECORD_COUNT);
    if (rank == 1)
        mkdir("written", 0700);
    alarm(0);
}

/* Rank 0 blocks in MPI_Ssend until rank 1 has written. */
static void write_during_send()
{
    alarm(30);
    if (rank == 0)
        MPI_Ssend(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    delay_nonzero_ranks();
    write_records(STEP_RECORD_COUNT);
    if (rank == 1)
        MPI_Recv(&(int){}, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    alarm(0);
}

static void print_component()
{
    char name[MPI_MAX_INFO_VAL + 1];
    int is_found;
    MPI_Info info;
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "sluice_sharedfp", MPI_MAX_INFO_VAL, name, &is_found);
    MPI_Info_free(&info);
    if (rank == 0 && is_found)
        puts(name);
}

static const struct {
    const char *name;
    void (*execute)();
} steps[] = {{"skew-clock", skew_clock},
             {"no-locks", refuse_locks},
             {"view", set_view},
             {"sync", sync_file},
             {"close", close_file},
             {"wait", wait_for_script},
             {"delay", delay_nonzero_ranks},
             {"kill", kill_all_ranks},
             {"+creation-races", enable_creation_races},
             {"+local-locks", localize_locks},
             {"+no-udp", refuse_udp},
             {"+read-only-directory", protect_directory},
             {"+read-only", select_read_only_mode},
             {"+private-ipc", unshare_ipc},
             {"+private-network", unshare_network},
             {"compute", write_during_computation},
             {"send", write_during_send},
             {"print-component", print_component}};

static void execute_step(const char *name)
{
    write_records(strtol(name, nullptr, 10));
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++)
        if (strcmp(name, steps[i].name) == 0)
            steps[i].execute();
}

int main(int argc, char **argv)
{
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    int index = 2;
    for (; index < argc && argv[index][0] == '+'; index++)
        execute_step(argv[index]);
    MPI_File_open(MPI_COMM_WORLD, argv[1], access_mode, MPI_INFO_NULL, &file);
    for (; index < argc; index++)
        execute_step(argv[index]);
    MPI_Finalize();
    return 0;
}
