/* Assertions and their failure messages. */
#include "test/support/harness.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MESSAGES_PER_TEST = 4 };

static atomic_int failed_checks;
static char context_label[256];

void set_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context_label, sizeof context_label, format, arguments);
    va_end(arguments);
}

const char *get_context()
{
    return context_label;
}

int get_failure_count()
{
    return failed_checks;
}

void clear_failures()
{
    failed_checks = 0;
    context_label[0] = '\0';
}

static void print_failure(const char *file, int line, const char *message)
{
    fprintf(stderr, "%s:%d: rank %d [%s]: %s\n", basename(file), line, rank, context_label, message);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    if (failed_checks++ >= MESSAGES_PER_TEST)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_failure(file, line, message);
}

void abort_at(const char *file, int line, const char *condition)
{
    print_failure(file, line, format_string("requirement failed: %s (errno: %m)", condition));
    _exit(1);
}

void check_equal(const char *file, int line, const char *expression, long long actual, long long expected)
{
    if (actual != expected)
        fail_at(file, line, "%s is %lld, expected %lld", expression, actual, expected);
}

void check_string(const char *file, int line, const char *expression, const char *actual,
                  const char *expected)
{
    if (strcmp(actual, expected) != 0)
        fail_at(file, line, "%s is \"%s\", expected \"%s\"", expression, actual, expected);
}

void check_bytes(const char *file, int line, const char *expression, const void *actual, const void *expected,
                 size_t size)
{
    const uint8_t *actual_bytes = actual, *expected_bytes = expected;
    size_t offset = 0;
    if (size == 0 || memcmp(actual_bytes, expected_bytes, size) == 0)
        return;
    while (actual_bytes[offset] == expected_bytes[offset])
        offset++;
    fail_at(file, line, "byte %zu of %zu in %s is 0x%02x, expected 0x%02x", offset, size, expression,
            actual_bytes[offset], expected_bytes[offset]);
}

static const char *get_error_string(int code)
{
    char *message = test_alloc(MPI_MAX_ERROR_STRING);
    int length;
    MPI_Error_string(code, message, &length);
    return message;
}

void check_class(const char *file, int line, const char *call, int code, int expected)
{
    if (get_error_class(code) != expected)
        fail_at(file, line, "error is %s; expected %s; from %s", get_error_string(code),
                get_error_string(expected), call);
}

void require_success(const char *file, int line, const char *call, int code)
{
    if (code == MPI_SUCCESS)
        return;
    print_failure(file, line, format_string("%s; from %s", get_error_string(code), call));
    _exit(1);
}

int get_error_class(int code)
{
    int class = code;
    MPI_Error_class(code, &class);
    return class;
}

void wait_for_all_ranks()
{
    MPI_Barrier(MPI_COMM_WORLD);
}

long long sum_over_ranks(long long value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

bool is_same_on_all_ranks(long long value)
{
    long long bounds[2] = {value, -value};
    MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
    return bounds[0] == -bounds[1];
}
