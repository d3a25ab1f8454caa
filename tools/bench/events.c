/* Reports events and errors to the Python driver. */
#include "bench.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void emit_event(const char *format, ...)
{
    char line[4 * KIB];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    line[strcspn(line, "\n")] = '\0';
    /* The prefix distinguishes events from the MPI library's own output. */
    printf("@bench\t%s\n", line);
    fflush(stdout);
}

void abort_with_error(const char *operation, const char *message)
{
    emit_event("error\tdetail=%s: %s", operation, message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void check_mpi(int mpi_code, const char *operation)
{
    char message[MPI_MAX_ERROR_STRING] = "unknown error code";
    int length;

    if (mpi_code == MPI_SUCCESS)
        return;
    MPI_Error_string(mpi_code, message, &length);
    abort_with_error(operation, message);
}

void check_posix(bool succeeded, const char *operation)
{
    if (!succeeded)
        abort_with_error(operation, strerror(errno));
}

void *allocate_zeroed(int64_t bytes)
{
    void *memory = calloc(1, bytes > 0 ? (size_t)bytes : 1);

    check_posix(memory != nullptr, "calloc");
    return memory;
}
