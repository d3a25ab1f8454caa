/* Transfers batches with pread and pwrite, in as few calls as is safe. */
#include "mca/fbtl/tuning.h"
#include "opal/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

int64_t sluice_fbtl_read_sieving_mode, sluice_fbtl_write_sieving_mode;

typedef struct {
    const sluice_storage_t *storage;
    const sluice_batch_t *batch;
    int64_t bytes_transferred;
    bool is_at_eof;
    char *buffer;
    int64_t buffer_size;
    bool is_uncached;  /* a sparse read from a local disk */
    int64_t sieve_end; /* the file offset after its latest data sieving */
    int64_t prefetch_start,
        prefetch_end; /* bytes of the batch before and after its latest prefetched group */
} transfer_state_t;

SLUICE_INLINE ssize_t read_or_write(int fd, bool is_write, const struct iovec *vector, int count,
                                    int64_t offset)
{
    if (count > 1)
        return is_write ? pwritev(fd, vector, count, offset) : preadv(fd, vector, count, offset);
    return is_write ? pwrite(fd, vector->iov_base, vector->iov_len, offset)
                    : pread(fd, vector->iov_base, vector->iov_len, offset);
}

/* Transfers one extent of the file, continuing after short counts. Adds the bytes to `*total`. */
SLUICE_INLINE sluice_status_t transfer_iovecs(transfer_state_t *state, struct iovec *vector, int count,
                                              int64_t offset, int64_t *total)
{
    bool is_write = state->batch->is_write;
    while (count > 0) {
        ssize_t result =
            TEMP_FAILURE_RETRY(read_or_write(state->storage->fd, is_write, vector, count, offset));
        sluice_fbtl_count_request(state->storage, is_write, offset, result, false);
        if (result == 0 && !is_write) {
            state->is_at_eof = true;
            break;
        }
        if (result == 0)
            errno = ENOSPC;
        if (result <= 0)
            return sluice_fail_errno("%s failed at offset %" PRId64, is_write ? "pwrite" : "pread", offset);
        *total += result;
        offset += result;
        for (; count > 0 && (size_t)result >= vector->iov_len; vector++, count--)
            result -= (ssize_t)vector->iov_len;
        if (count > 0)
            *vector = (struct iovec){(char *)vector->iov_base + result, vector->iov_len - result};
    }
    return SLUICE_OK;
}

/* Sets `*buffer` to an address with the cache line alignment of `offset`, which avoids 4K aliasing. */
static sluice_status_t get_buffer(transfer_state_t *state, int64_t offset, char **buffer)
{
    if (!state->buffer && !(state->buffer = malloc(state->buffer_size + SLUICE_CACHE_LINE)))
        return sluice_fail_memory();
    *buffer = state->buffer + (uint64_t)(offset - sluice_to_address(state->buffer)) % SLUICE_CACHE_LINE;
    return SLUICE_OK;
}

/* Data sieving: reads from `start` to `end`, and copies the bytes of `segment` that the file contains. */
static sluice_status_t read_sieved(transfer_state_t *state, sluice_batch_t segment, int64_t start,
                                   int64_t end)
{
    char *buffer = nullptr;
    SLUICE_TRY(get_buffer(state, start, &buffer));
    int64_t bytes_read = 0;
    sluice_status_t status =
        transfer_iovecs(state, &(struct iovec){buffer, end - start}, 1, start, &bytes_read);
    sluice_batch_truncate(&segment, start + bytes_read);
    segment.file.origin += sluice_to_address(buffer) - start;
    sluice_copy(&segment.memory, &segment.file, segment.bytes);
    state->bytes_transferred += segment.bytes;
    return status;
}

/* This and the next function may transfer only a prefix of the `length` bytes at `offset`. */
static sluice_status_t transfer_packed(transfer_state_t *state, const sluice_stream_t *memory, int64_t offset,
                                       int64_t length)
{
    length = sluice_min(length, state->buffer_size);
    if (!state->batch->is_write) {
        sluice_batch_t extent = {
            .file = sluice_stream_from_offset(offset), .memory = *memory, .bytes = length};
        return read_sieved(state, extent, offset, offset + length);
    }
    char *buffer = nullptr;
    SLUICE_TRY(get_buffer(state, offset, &buffer));
    sluice_stream_t packed = sluice_stream_from_buffer(buffer);
    sluice_copy(&packed, memory, length);
    return transfer_iovecs(state, &(struct iovec){buffer, length}, 1, offset, &state->bytes_transferred);
}

static sluice_status_t transfer_vectored(transfer_state_t *state, const sluice_stream_t *memory,
                                         int64_t offset, int64_t length)
{
    struct iovec vector[IOV_MAX];
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, memory);
    int count = 0;
    for (; count < IOV_MAX && length > 0; count++) {
        sluice_blocks_t next = sluice_cursor_peek(&cursor, length);
        vector[count] = (struct iovec){sluice_to_pointer(next.offset), next.length};
        sluice_cursor_advance(&cursor, next.length, 1);
        length -= next.length;
    }
    return transfer_iovecs(state, vector, count, offset, &state->bytes_transferred);
}

/* A local read with 4K aliasing is faster through the default buffer, which stays in the CPU cache. */
static bool needs_no_buffer(const sluice_storage_t *storage, const sluice_batch_t *batch, int64_t offset)
{
    if (batch->memory.layout->extent_count > 1)
        return false;
    return batch->is_write || batch->bytes < ALIASING_MIN_BYTES || !storage->traits.is_local ||
           storage->hints->read_buffer_size > 0 ||
           !sluice_copy_has_4k_aliasing(sluice_stream_get_offset(&batch->memory, 0), offset);
}

/* Transfers at least a prefix of `extent`, which is contiguous in the file from `offset`. */
SLUICE_INLINE sluice_status_t transfer_extent(transfer_state_t *state, const sluice_batch_t *extent,
                                              int64_t offset)
{
    const sluice_stream_t *memory = &extent->memory;
    if (needs_no_buffer(state->storage, extent, offset)) {
        struct iovec vector = {sluice_to_pointer(sluice_stream_get_offset(memory, 0)), extent->bytes};
        return transfer_iovecs(state, &vector, 1, offset, &state->bytes_transferred);
    }
    if (memory->layout->extent_count > 1 && sluice_layout_get_mean_length(memory->layout) >= IOVEC_MIN_BYTES)
        return transfer_vectored(state, memory, offset, extent->bytes);
    return transfer_packed(state, memory, offset, extent->bytes);
}

/* Returns the number of contiguous bytes from the file offset `start`, merging adjacent extents. */
static int64_t get_contiguous_length(const sluice_batch_t *tail, int64_t start)
{
    if (sluice_batch_get_end(tail) - start == tail->bytes)
        return tail->bytes;
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &tail->file);
    for (int64_t length = 0;;) {
        sluice_blocks_t next = sluice_cursor_peek(&cursor, tail->bytes - length);
        if (next.offset != start + length)
            return length;
        sluice_cursor_advance(&cursor, next.length, 1);
        length += next.length;
    }
}

bool sluice_fbtl_should_sieve(const sluice_storage_t *storage, const sluice_batch_t *batch, int64_t span)
{
    int64_t mode = sluice_fbtl_get_sieving_mode(storage->hints, batch->is_write);
    int64_t call_bytes = storage->traits.is_local ? LOCAL_CALL_COST_BYTES : REMOTE_CALL_COST_BYTES;
    if (span == batch->bytes || mode == SLUICE_DISABLE)
        return false;
    int64_t extent_count = sluice_max(sluice_batch_count_extents(batch), 2);
    if (batch->is_write) /* two calls, which each transfer the span */
        return (span + (span - batch->bytes)) / call_bytes + 2 < extent_count;
    return mode == SLUICE_ENABLE || (span - batch->bytes) / call_bytes <= extent_count;
}

int64_t sluice_fbtl_get_buffer_size(const sluice_storage_t *storage, bool is_write)
{
    int64_t size = is_write ? storage->hints->write_buffer_size : storage->hints->read_buffer_size;
    return size ? size : storage->traits.is_local ? LOCAL_BUFFER_BYTES : REMOTE_BUFFER_BYTES;
}

bool sluice_fbtl_is_uncached_sparse_read(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                         int64_t index)
{
    if (batch->is_write || !storage->traits.is_local || storage->traits.is_in_memory ||
        sluice_batch_count_extents(batch) < PREFETCH_MIN_EXTENTS)
        return false;
    int64_t span = sluice_range_get_length(sluice_batch_get_range(batch));
    if (span == batch->bytes || sluice_fbtl_should_sieve(storage, batch, span))
        return false;
    /* Unlike mincore, this also works on a file that the user may not write. */
    struct iovec byte = {&(char){}, 1};
    return preadv2(storage->fd, &byte, 1, sluice_stream_get_offset(&batch->file, index), RWF_NOWAIT) < 0 &&
           errno == EAGAIN;
}

/* Keeps up to two groups of extents in flight, so that the disk is never idle. */
static void prefetch_extents(transfer_state_t *state)
{
    const sluice_batch_t *batch = state->batch;
    while (state->bytes_transferred >= state->prefetch_start && state->prefetch_end < batch->bytes) {
        state->prefetch_start = state->prefetch_end =
            sluice_max(state->prefetch_end, state->bytes_transferred);
        sluice_stream_t file = sluice_stream_skip(batch->file, state->prefetch_start);
        sluice_cursor_t cursor;
        sluice_cursor_start(&cursor, &file);
        int64_t end = sluice_min(batch->bytes, state->prefetch_start + STEP_BYTES);
        for (int i = 0; i < PREFETCH_EXTENTS && state->prefetch_end < end; i++) {
            sluice_blocks_t next = sluice_cursor_peek(&cursor, end - state->prefetch_end);
            posix_fadvise(state->storage->fd, next.offset, next.length, POSIX_FADV_WILLNEED);
            sluice_cursor_advance(&cursor, next.length, 1);
            state->prefetch_end += next.length;
        }
    }
}

/* The kernel reads ahead, in large folios, only if each read starts where the previous one ended. */
static sluice_status_t read_sequentially(transfer_state_t *state, sluice_batch_t tail, int64_t start)
{
    if (start - state->sieve_end < sluice_min(2 * DISK_REQUEST_COST_BYTES, state->buffer_size))
        start = state->sieve_end;
    sluice_batch_truncate(&tail, start + state->buffer_size);
    state->sieve_end = sluice_batch_get_end(&tail);
    return read_sieved(state, tail, start, state->sieve_end);
}

static sluice_status_t transfer_next(transfer_state_t *state)
{
    sluice_batch_t tail = sluice_batch_skip(state->batch, state->bytes_transferred);
    int64_t start = sluice_batch_get_start(&tail);
    if (!tail.is_write && tail.file.layout->extent_count > 1) {
        sluice_batch_t segment = tail;
        sluice_batch_truncate(&segment, start + state->buffer_size);
        int64_t end = sluice_batch_get_end(&segment);
        if (sluice_fbtl_should_sieve(state->storage, &segment, end - start))
            return read_sieved(state, segment, start, end);
        if (state->is_uncached && end - start > segment.bytes &&
            (end - start - segment.bytes) / DISK_REQUEST_COST_BYTES < sluice_batch_count_extents(&segment) &&
            sluice_fbtl_get_sieving_mode(state->storage->hints, false) != SLUICE_DISABLE)
            return read_sequentially(state, tail, start);
        if (state->is_uncached)
            prefetch_extents(state);
    }
    /* Limiting the scan to what one call transfers keeps the time linear in the number of extents. */
    if (tail.file.layout->extent_count > 1)
        tail.bytes = sluice_min(
            tail.bytes, sluice_max(state->buffer_size, sluice_layout_get_mean_length(tail.file.layout)));
    tail.bytes = get_contiguous_length(&tail, start);
    return transfer_extent(state, &tail, start);
}

sluice_status_t sluice_fbtl_posix_transfer(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                           int64_t *bytes_transferred)
{
    transfer_state_t state = {.storage = storage, .batch = batch};
    int64_t start = sluice_batch_get_start(batch);
    sluice_status_t status = SLUICE_OK;
    if (batch->file.layout->extent_count == 1 && needs_no_buffer(storage, batch, start)) {
        status = transfer_extent(&state, batch, start);
    } else {
        int64_t size = sluice_fbtl_get_buffer_size(storage, batch->is_write);
        state.buffer_size = sluice_min(size, sluice_batch_get_end(batch) - start);
        state.is_uncached = sluice_fbtl_is_uncached_sparse_read(storage, batch, batch->bytes - 1);
        state.sieve_end = start;
        while (!status && !state.is_at_eof && state.bytes_transferred < batch->bytes)
            status = transfer_next(&state);
        free(state.buffer);
    }
    *bytes_transferred = state.bytes_transferred;
    return status;
}
