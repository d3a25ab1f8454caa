#include "test/support/process.h"

#include <dirent.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int count_open_descriptors()
{
    int count = 0;
    struct stat status;
    DIR *stream = opendir("/proc/self/fd");
    REQUIRE(stream);
    for (struct dirent *entry; (entry = readdir(stream));)
        count += fstatat(dirfd(stream), entry->d_name, &status, 0) == 0 && !S_ISSOCK(status.st_mode);
    closedir(stream);
    return count;
}

int count_mappings()
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    /* Mappings with a path are files and shared segments; this excludes the allocator's arenas. */
    for (char line[1024]; fgets(line, sizeof line, maps);)
        count += strchr(line, '/') != nullptr;
    fclose(maps);
    return count;
}

static long long read_field(const char *path, const char *field)
{
    long long value = -1;
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, field, strlen(field)) == 0)
            value = strtoll(line + strlen(field) + 1, nullptr, 10);
    fclose(file);
    REQUIRE(value >= 0);
    return value;
}

long long get_memory_usage(const char *field)
{
    return read_field("/proc/self/status", field) * KIB;
}

long long get_syscall_write_bytes()
{
    return read_field("/proc/self/io", "wchar");
}

long long count_write_syscalls()
{
    return read_field("/proc/self/io", "syscw");
}

static int saved_stderr;

void begin_stderr_capture()
{
    int capture = memfd_create("stderr", 0);
    saved_stderr = dup(STDERR_FILENO);
    REQUIRE(capture >= 0 && saved_stderr >= 0 && dup2(capture, STDERR_FILENO) >= 0);
    close(capture);
}

const char *end_stderr_capture()
{
    struct stat status;
    REQUIRE(fstat(STDERR_FILENO, &status) == 0);
    char *captured = test_alloc(status.st_size + 1);
    ssize_t size = pread(STDERR_FILENO, captured, status.st_size, 0);
    REQUIRE(dup2(saved_stderr, STDERR_FILENO) >= 0 && size >= 0);
    close(saved_stderr);
    fputs(captured, stderr);
    return captured;
}

int count_matching_lines(const char *captured, const char *substring)
{
    int count = 0;
    for (const char *match = captured; (match = strstr(match, substring)); match = strchrnul(match, '\n'))
        count++;
    return (int)sum_over_ranks(count);
}

struct errhandler_log errhandler_log;

static void count_error(MPI_File *, int *code, ...)
{
    errhandler_log = (struct errhandler_log){errhandler_log.call_count + 1, *code};
}

MPI_Errhandler make_counting_errhandler()
{
    MPI_Errhandler handler;
    errhandler_log = (struct errhandler_log){0, MPI_SUCCESS};
    REQUIRE_OK(MPI_File_create_errhandler(count_error, &handler));
    return handler;
}

int try_close(MPI_File *file)
{
    /* Created once: the preload front end keeps an entry for each, which the fault tests would count as a
     * leak. */
    static MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    if (handler == MPI_ERRHANDLER_NULL)
        handler = make_counting_errhandler();
    errhandler_log = (struct errhandler_log){0, MPI_SUCCESS};
    REQUIRE_OK(MPI_File_set_errhandler(*file, handler));
    int code = MPI_File_close(file);
    return code == MPI_SUCCESS ? errhandler_log.code : code;
}

struct thread_arguments {
    pthread_t id;
    int index;
    void (*body)(int index, void *body_argument);
    void *body_argument;
};

static void *run_thread(void *argument)
{
    struct thread_arguments *thread = argument;
    thread->body(thread->index, thread->body_argument);
    return nullptr;
}

void run_in_threads(void (*body)(int index, void *body_argument), void *body_argument)
{
    struct thread_arguments threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        threads[i] = (struct thread_arguments){.index = i, .body = body, .body_argument = body_argument};
        REQUIRE(pthread_create(&threads[i].id, nullptr, run_thread, &threads[i]) == 0);
    }
    EACH (thread, threads)
        pthread_join(thread->id, nullptr);
}
