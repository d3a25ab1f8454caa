/*
 * The harness of the MPI tests. All of them are linked into test/suite, so that one launch runs many.
 * A test runs on every rank, in an empty working directory that the ranks share.
 */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define EACH(item, array) \
    for (typeof(&(array)[0]) item = (array); (item) < (array) + ARRAY_LENGTH(array); (item)++)
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* Requirements of a test. A launch that does not meet them omits the test. */
enum requirement {
    NO_REQUIREMENTS = 0,
    MULTIPLE_RANKS = 1 << 0,   /* at least two ranks */
    SINGLE_NODE = 1 << 1,      /* all ranks share one page cache */
    THREAD_MULTIPLE = 1 << 2,  /* MPI_THREAD_MULTIPLE */
    SHARED_COUNTER = 1 << 3,   /* any sharedfp except `individual` */
    DEFAULT_SHAREDFP = 1 << 4, /* no sharedfp component is forced */
    DEFAULT_BUFFERS = 1 << 5,  /* no small collective buffer is forced */
    DEFAULT_DISK = 1 << 6,     /* ext4, XFS or Btrfs, and no fs, fbtl or fcoll is forced */
    GPU = 1 << 7,              /* --gpu */
    GPU_DOUBLE = 1 << 8,       /* --gpu, with the test double of the driver */
    WRITE_BEHIND = 1 << 16,    /* sluice run --write-behind */
};

struct test_config {
    unsigned features;       /* the bits of enum requirement that this launch meets */
    bool other_library;      /* another MPI-IO library is under test */
    const char *gpu_library; /* the CUDA driver, if transfer_data is to use GPU memory */
    long seed, sequence_count;
};

extern int rank, rank_count;
extern struct test_config test_config;

/* Defines the test DIRECTORY/FILE/name. */
#define TEST(name, requirements)                               \
    static void name();                                        \
    __attribute__((constructor)) static void register_##name() \
    {                                                          \
        register_test(__FILE__, #name, requirements, name);    \
    }                                                          \
    static void name()
void register_test(const char *file, const char *name, unsigned requirements, void (*body)());

/* These record a failure, and the test continues. */
#define CHECK(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK_EQ(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_STRING(actual, expected) check_string(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_BYTES(actual, expected, size) check_bytes(__FILE__, __LINE__, #actual, actual, expected, size)
#define CHECK_CLASS(call, class) check_class(__FILE__, __LINE__, #call, call, class)

/* These abort the launch on failure, because the other ranks would block waiting for this one. */
#define REQUIRE_OK(call) require_success(__FILE__, __LINE__, #call, call)
#define REQUIRE(condition) ((condition) ? (void)0 : abort_at(__FILE__, __LINE__, #condition))

void fail_at(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
[[noreturn]] void abort_at(const char *file, int line, const char *condition);
void check_equal(const char *file, int line, const char *expression, long long actual, long long expected);
void check_string(const char *file, int line, const char *expression, const char *actual,
                  const char *expected);
void check_bytes(const char *file, int line, const char *expression, const void *actual, const void *expected,
                 size_t size);
void check_class(const char *file, int line, const char *call, int code, int expected);
void require_success(const char *file, int line, const char *call, int code);

/* Sets the label of the current test case, which failure, timeout and crash messages include. */
void set_context(const char *format, ...) PRINTF_LIKE(1);
const char *get_context();
/* Returns the number of checks that have failed on this rank in the current test. */
int get_failure_count();
void clear_failures();
/* Marks the test as skipped. Every rank must call it and then return from the test. */
void skip_test(const char *reason);
/* Restarts the timeout, for a test whose duration depends on the command line. */
void restart_timeout();

/*
 * These return zeroed memory, committed datatypes and strings that are valid until the test ends or calls
 * free_test_allocations().
 */
void *test_alloc(size_t size);
MPI_Datatype commit_type(MPI_Datatype type);
char *format_string(const char *format, ...) PRINTF_LIKE(1);
void free_test_allocations();

int get_error_class(int code);
void wait_for_all_ranks();
long long sum_over_ranks(long long value);
bool is_same_on_all_ranks(long long value);

#endif
