/* POSIX file access, to prepare and verify files and to measure the "plain" reference time. */
#include "bench.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 256 * KIB };

static int64_t min_int64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Returns this rank's part of the file when it is divided evenly. */
struct slice get_slice(const struct bench_context *context)
{
    int64_t bytes_per_rank = (context->file_bytes + context->rank_count - 1) / context->rank_count;
    int64_t offset = min_int64(bytes_per_rank * context->rank, context->file_bytes);

    return (struct slice){offset, min_int64(bytes_per_rank, context->file_bytes - offset)};
}

static int open_or_abort(const struct bench_context *context, int flags)
{
    int fd = open(context->path, flags, 0666);

    /* On GlusterFS, concurrent creation from several nodes can fail with EEXIST. */
    if (fd < 0 && errno == EEXIST)
        fd = open(context->path, flags, 0666);
    check_posix(fd >= 0, "open");
    return fd;
}

/* Retries short transfers. Returns false at end of file. */
static bool transfer_fully(int fd, bool writing, char *data, int64_t offset, int64_t length)
{
    while (length > 0) {
        ssize_t bytes_transferred =
            writing ? pwrite(fd, data, length, offset) : pread(fd, data, length, offset);
        if (bytes_transferred == 0)
            return false;
        if (bytes_transferred < 0) {
            check_posix(errno == EINTR, writing ? "pwrite" : "pread");
            continue;
        }
        data += bytes_transferred;
        offset += bytes_transferred;
        length -= bytes_transferred;
    }
    return true;
}

/* Returns -1 if the file is missing. Unlike stat(), an open makes an NFS client fetch the current size. */
int64_t get_file_size(const struct bench_context *context)
{
    struct stat stat_buffer;
    int fd = open(context->path, O_RDONLY);

    if (fd < 0)
        return -1;
    check_posix(fstat(fd, &stat_buffer) == 0, "fstat");
    close(fd);
    return stat_buffer.st_size;
}

/* Returns -1 unless the file exists and its size is header_bytes + file_bytes. */
static int open_with_expected_size(const struct bench_context *context)
{
    bool has_expected_size = get_file_size(context) == context->header_bytes + context->file_bytes;

    return has_expected_size ? open(context->path, O_RDONLY) : -1;
}

bool read_slice(const struct bench_context *context, char *destination)
{
    struct slice slice = get_slice(context);
    int fd = open_with_expected_size(context);

    if (fd < 0)
        return false;
    bool is_complete =
        transfer_fully(fd, false, destination, context->header_bytes + slice.offset, slice.length);
    close(fd);
    return is_complete;
}

bool verify_file(struct bench_context *context)
{
    struct slice slice = get_slice(context);
    int fd = open_with_expected_size(context);
    bool matches = true;

    if (fd < 0)
        return false;
    char *actual = allocate_zeroed(CHUNK_BYTES), *expected = allocate_zeroed(CHUNK_BYTES);
    for (int64_t verified_bytes = 0; matches && verified_bytes < slice.length;
         verified_bytes += CHUNK_BYTES) {
        int64_t offset = slice.offset + verified_bytes,
                length = min_int64(CHUNK_BYTES, slice.length - verified_bytes);
        generate_bytes(expected, offset, length);
        matches = transfer_fully(fd, false, actual, context->header_bytes + offset, length) &&
                  memcmp(actual, expected, length) == 0;
    }
    free(actual);
    free(expected);
    close(fd);
    return matches;
}

void remove_file(const struct bench_context *context)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (context->rank == 0)
        check_posix(unlink(context->path) == 0 || errno == ENOENT, "unlink");
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The file has the expected size but holds zeros, so that verification detects a write without effect. */
void write_zeroed_file(const struct bench_context *context)
{
    struct slice slice = get_slice(context);
    char *zero_buffer = allocate_zeroed(slice.length);
    int fd = open_or_abort(context, O_WRONLY | O_CREAT);

    transfer_fully(fd, true, zero_buffer, slice.offset, slice.length);
    check_posix(close(fd) == 0, "close");
    free(zero_buffer);
}

/* Creates the input of a read-only benchmark. */
void write_expected_file(const struct bench_context *context)
{
    struct slice slice = get_slice(context);
    char *data = allocate_zeroed(slice.length);
    int fd = open_or_abort(context, O_WRONLY | O_CREAT);

    generate_bytes(data, slice.offset, slice.length);
    transfer_fully(fd, true, data, slice.offset, slice.length);
    check_posix(close(fd) == 0, "close");
    free(data);
}

/* Every rank evicts, because each node has its own page cache. fsync() comes first, because only clean pages
 * can be evicted. */
void evict_file(const struct bench_context *context)
{
    int fd = open_or_abort(context, O_RDWR);

    check_posix(fsync(fd) == 0, "fsync");
    MPI_Barrier(MPI_COMM_WORLD);
    errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    check_posix(errno == 0, "posix_fadvise");
    close(fd);
}

static void transfer_slice(struct bench_context *context, bool preallocate)
{
    struct slice slice = get_slice(context);
    int fd = open_or_abort(context, context->writing ? O_WRONLY | O_CREAT : O_RDONLY);

    /* The result is ignored: the write also works on file systems without fallocate(). */
    if (preallocate)
        (void)fallocate(fd, 0, slice.offset, slice.length);
    transfer_fully(fd, context->writing, get_buffer(context), slice.offset, slice.length);
    if (context->writing && context->sync)
        check_posix(fsync(fd) == 0, "fsync");
    check_posix(close(fd) == 0, "close");
}

void transfer_posix(struct bench_context *context)
{
    transfer_slice(context, false);
}

void transfer_posix_preallocated(struct bench_context *context)
{
    transfer_slice(context, true);
}
