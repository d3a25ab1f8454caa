/* Resource counters, output capture and threads of the test process. */
#ifndef TEST_PROCESS_H
#define TEST_PROCESS_H

#include "test/support/harness.h"

/* Sockets are not counted, because Open MPI connects ranks lazily. */
int count_open_descriptors();
int count_mappings();
/* Returns a field of /proc/self/status, such as "RssAnon", in bytes. */
long long get_memory_usage(const char *field);
long long get_syscall_write_bytes();
long long count_write_syscalls();

/* These capture what is written to stderr between the two calls. */
void begin_stderr_capture();
const char *end_stderr_capture();
/* Collective. Returns the number of lines that contain `substring`, summed over all ranks. */
int count_matching_lines(const char *captured, const char *substring);

/* A file error handler that counts its calls and records the last error code. The caller frees it. */
struct errhandler_log {
    int call_count, code;
};
extern struct errhandler_log errhandler_log;
MPI_Errhandler make_counting_errhandler();
/* Closes the file and returns the error code, which the host MPI library passes only to the error handler. */
int try_close(MPI_File *file);

/* Runs `body` in THREAD_COUNT threads, each with its own index, and joins them. */
enum { THREAD_COUNT = 3 };
void run_in_threads(void (*body)(int index, void *argument), void *argument);

#endif
