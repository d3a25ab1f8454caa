#undef _FORTIFY_SOURCE
#include "test/faults/shim.h"
#include "test/support/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { MAX_RANGES = 128, MAX_BLOCKS = 1024 };

static struct range {
    uintptr_t start, end;
} ranges[MAX_RANGES];
static int range_count;

static atomic_bool is_enabled;
static struct fault fault;
static atomic_long call_count;
static _Atomic(const char *) first_failed;
static _Atomic(void *) blocks[MAX_BLOCKS];
static atomic_int block_count;

/* The host's own components have the same names as Sluice's, but are not in a build tree. */
static bool is_sluice(const struct dl_phdr_info *object)
{
    const char *name = strrchr(object->dlpi_name, '/');
    return name && (strncmp(name, "/libsluice", strlen("/libsluice")) == 0 ||
                    strstr(object->dlpi_name, "/components/.libs/mca_"));
}

static int record_code_ranges(struct dl_phdr_info *object, size_t, void *)
{
    for (int i = 0; is_sluice(object) && i < object->dlpi_phnum && range_count < MAX_RANGES; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        if (object->dlpi_phdr[i].p_flags & PF_X)
            ranges[range_count++] = (struct range){start, start + object->dlpi_phdr[i].p_memsz};
    }
    return 0;
}

static void start_injection(struct fault requested)
{
    range_count = 0;
    dl_iterate_phdr(record_code_ranges, nullptr);
    fault = requested;
    call_count = 0;
    first_failed = nullptr;
    block_count = 0;
    is_enabled = true;
}

static struct fault_report stop_injection()
{
    struct fault_report report = {first_failed, 0};
    is_enabled = false;
    for (int i = 0; i < block_count && i < MAX_BLOCKS; i++)
        report.leak_count += atomic_exchange(&blocks[i], nullptr) != nullptr;
    return report;
}

static bool is_sluice_caller(uintptr_t caller)
{
    for (int i = 0; is_enabled && i < range_count; i++)
        if (caller >= ranges[i].start && caller < ranges[i].end)
            return true;
    return false;
}

/* Counts the call, and returns whether it must fail. If so, sets errno. */
static bool should_fail(enum call_kind kind, const char *name, uintptr_t caller)
{
    const char *expected = nullptr;
    if (!is_sluice_caller(caller) || !(fault.kinds & kind))
        return false;
    long call_index = ++call_count;
    if (call_index < fault.nth || (call_index > fault.nth && !fault.persistent))
        return false;
    atomic_compare_exchange_strong(&first_failed, &expected, name);
    errno = fault.error;
    return true;
}

static bool should_fail_gpu_call(const char *name, uintptr_t caller)
{
    return should_fail(GPU_CALLS, name, caller);
}

EXPORT const struct fault_shim fault_shim = {start_injection, stop_injection, should_fail_gpu_call};

#define SHOULD_FAIL(kind) should_fail(kind, __func__, CALLER)

#define DEFINE_FAILING(kind, failure, type, name, parameters, arguments) \
    EXPORT type name parameters                                          \
    {                                                                    \
        return SHOULD_FAIL(kind) ? (failure) : REAL(name) arguments;     \
    }

// clang-format off
DEFINE_FAILING(OPENS, -1, int, dup, (int fd), (fd))
DEFINE_FAILING(OPENS, -1, int, mkstemp, (char *name), (name))
DEFINE_FAILING(OPENS, -1, int, mkostemp, (char *name, int flags), (name, flags))
DEFINE_FAILING(RESIZES, -1, int, fallocate, (int fd, int mode, off_t offset, off_t size),
    (fd, mode, offset, size))
DEFINE_FAILING(RESIZES, errno, int, posix_fallocate, (int fd, off_t offset, off_t size), (fd, offset, size))
DEFINE_FAILING(RESIZES, -1, int, ftruncate, (int fd, off_t size), (fd, size))
DEFINE_FAILING(SYNCS, -1, int, fsync, (int fd), (fd))
DEFINE_FAILING(SYNCS, -1, int, fdatasync, (int fd), (fd))
DEFINE_FAILING(QUERIES, -1, int, fstat, (int fd, struct stat *buffer), (fd, buffer))
DEFINE_FAILING(QUERIES, -1, int, fstatfs, (int fd, struct statfs *buffer), (fd, buffer))
DEFINE_FAILING(QUERIES, -1, int, statfs, (const char *path, struct statfs *buffer), (path, buffer))
DEFINE_FAILING(QUERIES, -1, off_t, lseek, (int fd, off_t offset, int whence), (fd, offset, whence))
DEFINE_FAILING(MAPPINGS, MAP_FAILED, void *, mmap,
    (void *address, size_t size, int protection, int flags, int fd, off_t offset),
    (address, size, protection, flags, fd, offset))
DEFINE_FAILING(MAPPINGS, -1, int, madvise, (void *address, size_t size, int advice), (address, size, advice))
DEFINE_FAILING(MAPPINGS, -1, int, shmget, (key_t key, size_t size, int flags), (key, size, flags))
DEFINE_FAILING(MAPPINGS, MAP_FAILED, void *, shmat, (int id, const void *address, int flags),
    (id, address, flags))
DEFINE_FAILING(MEMORY, EAGAIN, int, pthread_create,
    (pthread_t *id, const pthread_attr_t *attributes, void *(*start_routine)(void *), void *argument),
    (id, attributes, start_routine, argument))
// clang-format on

EXPORT int open(const char *path, int flags, ...)
{
    mode_t mode = GET_MODE_ARGUMENT(flags);
    return SHOULD_FAIL(OPENS) ? -1 : REAL(open)(path, flags, mode);
}

EXPORT int openat(int directory_fd, const char *path, int flags, ...)
{
    mode_t mode = GET_MODE_ARGUMENT(flags);
    return SHOULD_FAIL(OPENS) ? -1 : REAL(openat)(directory_fd, path, flags, mode);
}

EXPORT int close(int fd)
{
    int result = REAL(close)(fd);
    return SHOULD_FAIL(CLOSES) ? -1 : result;
}

/* Unlocking never fails, because a lock that cannot be released would deadlock any library. */
EXPORT int fcntl(int fd, int command, ...)
{
    struct flock *lock = GET_VARIADIC_ARGUMENT(struct flock *);
    bool locking =
        command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW;
    if (!(locking && lock->l_type == F_UNLCK) && SHOULD_FAIL(locking ? LOCKS : QUERIES))
        return -1;
    return REAL(fcntl)(fd, command, lock);
}

/* `shortened` is the argument list for a transfer of fewer bytes, but at least one. */
#define DEFINE_TRANSFER(kind, name, parameters, arguments, shortened)     \
    EXPORT ssize_t name parameters                                        \
    {                                                                     \
        if (!SHOULD_FAIL(kind))                                           \
            return REAL(name) arguments;                                  \
        return fault.error == SHORT_TRANSFER ? REAL(name) shortened : -1; \
    }
#define HALF(size) (((size) + 1) / 2)

/* Expands to the first half of the iovec array, or of its only element. */
#define HALF_VECTOR(iov, count) \
    (count) > 1 ? (iov) : &(struct iovec){(iov)->iov_base, HALF((iov)->iov_len)}, HALF(count)

// clang-format off
DEFINE_TRANSFER(READS, read, (int fd, void *data, size_t size), (fd, data, size), (fd, data, HALF(size)))
DEFINE_TRANSFER(WRITES, write, (int fd, const void *data, size_t size), (fd, data, size),
    (fd, data, HALF(size)))
DEFINE_TRANSFER(READS, pread, (int fd, void *data, size_t size, off_t offset), (fd, data, size, offset),
    (fd, data, HALF(size), offset))
DEFINE_TRANSFER(WRITES, pwrite, (int fd, const void *data, size_t size, off_t offset),
    (fd, data, size, offset), (fd, data, HALF(size), offset))
DEFINE_TRANSFER(READS, preadv, (int fd, const struct iovec *iov, int count, off_t offset),
    (fd, iov, count, offset), (fd, HALF_VECTOR(iov, count), offset))
DEFINE_TRANSFER(WRITES, pwritev, (int fd, const struct iovec *iov, int count, off_t offset),
    (fd, iov, count, offset), (fd, HALF_VECTOR(iov, count), offset))
// clang-format on

static void *track_allocation(void *block, uintptr_t caller)
{
    int index = block && is_sluice_caller(caller) ? block_count++ : MAX_BLOCKS;
    if (index < MAX_BLOCKS)
        blocks[index] = block;
    return block;
}

static void untrack_allocation(void *block)
{
    for (int i = 0; is_enabled && i < block_count && i < MAX_BLOCKS; i++)
        if (blocks[i] == block)
            blocks[i] = nullptr;
}

#define DEFINE_ALLOCATOR(type, name, parameters, arguments)                                    \
    EXPORT type name parameters                                                                \
    {                                                                                          \
        return SHOULD_FAIL(MEMORY) ? nullptr : track_allocation(REAL(name) arguments, CALLER); \
    }

// clang-format off
DEFINE_ALLOCATOR(void *, malloc, (size_t size), (size))
DEFINE_ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size))
DEFINE_ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
DEFINE_ALLOCATOR(char *, strdup, (const char *text), (text))
DEFINE_ALLOCATOR(char *, strndup, (const char *text, size_t size), (text, size))
// clang-format on

EXPORT void *realloc(void *block, size_t size)
{
    if (SHOULD_FAIL(MEMORY))
        return nullptr;
    untrack_allocation(block);
    return track_allocation(REAL(realloc)(block, size), CALLER);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = SHOULD_FAIL(MEMORY) ? ENOMEM : REAL(posix_memalign)(block, alignment, size);
    track_allocation(error ? nullptr : *block, CALLER);
    return error;
}

EXPORT void free(void *block)
{
    untrack_allocation(block);
    REAL(free)(block);
}
