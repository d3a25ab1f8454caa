/* fbtl uring: submits many scattered extents at once, so that their latencies overlap. From the first extent
 * with a short count, system calls continue the transfer, and report end of file or the error. */
#include "mca/fbtl/tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <liburing.h>
#include <linux/magic.h>
#include <pthread.h>
#include <unistd.h>

typedef struct {
    int64_t offset;
    int length, result;
} extent_t;

/* One ring serves the process, and is never closed: that would interrupt a later system call of each thread
 * that has used it. GlusterFS can lose a lock when the wait for it is interrupted. */
static struct io_uring ring;
static pthread_mutex_t ring_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_ring_supported, has_ring_failed;
static int64_t write_mode;

/* Many clusters disable io_uring by sysctl or seccomp, and early kernels lack plain reads and writes. */
static void open_ring()
{
    struct io_uring_probe *probe =
        io_uring_queue_init(URING_QUEUE_DEPTH, &ring, 0) == 0 ? io_uring_get_probe_ring(&ring) : nullptr;
    if (!probe)
        return;
    is_ring_supported =
        io_uring_opcode_supported(probe, IORING_OP_READ) && io_uring_opcode_supported(probe, IORING_OP_WRITE);
    io_uring_free_probe(probe);
}

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!selection->is_user_requested && !query->storage.traits.is_local && query->magic != FUSE_SUPER_MAGIC)
        return "io_uring is not known to be faster on this file system";
    pthread_once(&once, open_ring);
    return is_ring_supported ? nullptr : "io_uring is unsupported or disabled in the kernel";
}

static bool should_use_ring(const sluice_storage_t *storage, const sluice_batch_t *batch)
{
    /* A write completes in the page cache, so there is no latency to overlap. */
    if (batch->is_write && write_mode != SLUICE_ENABLE)
        return false;
    int64_t extent_count = sluice_batch_count_extents(batch), mean_length = batch->bytes / extent_count;
    int64_t span = sluice_batch_get_end(batch) - sluice_batch_get_start(batch);
    if (extent_count < URING_MIN_EXTENTS || mean_length >= URING_MAX_EXTENT_BYTES || span == batch->bytes)
        return false;
    /* Shorter extents in memory than in the file would multiply the requests. */
    if (sluice_layout_get_mean_length(batch->memory.layout) < mean_length)
        return false;
    return batch->is_write || !sluice_fbtl_should_sieve(storage, batch, span);
}

/* Queues the first extents of the batch, and returns their number. */
static int queue_extents(int fd, const sluice_batch_t *batch, extent_t *extents)
{
    sluice_cursor_t file, memory;
    sluice_cursor_start(&file, &batch->file);
    sluice_cursor_start(&memory, &batch->memory);
    int count = 0;
    for (int64_t remaining = batch->bytes; remaining > 0 && count < URING_QUEUE_DEPTH; count++) {
        sluice_blocks_t in_file = sluice_cursor_peek(&file, sluice_min(remaining, SLUICE_GIB));
        sluice_blocks_t in_memory = sluice_cursor_peek(&memory, in_file.length);
        struct io_uring_sqe *request = io_uring_get_sqe(&ring);
        io_uring_prep_rw(batch->is_write ? IORING_OP_WRITE : IORING_OP_READ, request, fd,
                         sluice_to_pointer(in_memory.offset), in_memory.length, in_file.offset);
        request->user_data = count;
        extents[count] = (extent_t){in_file.offset, (int)in_memory.length, -ECANCELED};
        sluice_cursor_advance(&file, in_memory.length, 1);
        sluice_cursor_advance(&memory, in_memory.length, 1);
        remaining -= in_memory.length;
    }
    return count;
}

/* Records the completions that have arrived, without a system call, and returns their number. */
static int reap_completions(extent_t *extents)
{
    unsigned head, count = 0;
    const struct io_uring_cqe *completion;
    io_uring_for_each_cqe(&ring, head, completion)
    {
        extents[completion->user_data].result = completion->res;
        count++;
    }
    io_uring_cq_advance(&ring, count);
    return (int)count;
}

/* Returns only when the kernel no longer accesses user memory. If io_uring_enter fails, the kernel still
 * posts each completion in shared memory, so the wait continues by polling and the ring is not used again. */
static void submit_and_wait(extent_t *extents, int count)
{
    int pending_count = io_uring_submit(&ring);
    bool can_wait = true;
    /* Requests that remain queued must never be submitted. */
    has_ring_failed = pending_count != count;
    while ((pending_count -= reap_completions(extents)) > 0) {
        struct io_uring_cqe *completion;
        if (can_wait) {
            int result = io_uring_wait_cqe_nr(&ring, &completion, pending_count);
            can_wait = result == 0 || result == -EINTR;
        } else {
            usleep(URING_POLL_MICROSECONDS);
        }
    }
    has_ring_failed |= !can_wait;
}

/* Other errors are not retried: a file system may report a deferred write error only once. */
static bool is_retryable(int error)
{
    return error == EINTR || error == EAGAIN || error == ECANCELED || error == EINVAL || error == EOPNOTSUPP;
}

/* Counts the bytes up to the first short extent, and stops after the submission that contains it. */
static sluice_status_t transfer_with_ring(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                          int64_t *bytes_transferred)
{
    for (bool is_complete = true; is_complete && *bytes_transferred < batch->bytes && !has_ring_failed;) {
        extent_t extents[URING_QUEUE_DEPTH];
        sluice_batch_t remainder = sluice_batch_skip(batch, *bytes_transferred);
        int count = queue_extents(storage->fd, &remainder, extents);
        submit_and_wait(extents, count);
        for (const extent_t *extent = extents; extent < extents + count; extent++) {
            sluice_fbtl_count_request(storage, batch->is_write, extent->offset, extent->result, false);
            if (extent->result < 0 && !is_retryable(-extent->result)) {
                errno = -extent->result;
                const char *opcode = batch->is_write ? "IORING_OP_WRITE" : "IORING_OP_READ";
                return sluice_fail_errno("%s failed at offset %" PRId64, opcode, extent->offset);
            }
            if (is_complete)
                *bytes_transferred += sluice_max(extent->result, 0);
            is_complete &= extent->result == extent->length;
        }
    }
    return SLUICE_OK;
}

static sluice_status_t transfer_batch(void *, const sluice_storage_t *storage, const sluice_batch_t *batch,
                                      int64_t *bytes_transferred)
{
    sluice_status_t status = SLUICE_OK;
    *bytes_transferred = 0;
    /* If another thread is using the ring, this one uses system calls. */
    if (should_use_ring(storage, batch) && pthread_mutex_trylock(&ring_mutex) == 0) {
        status = transfer_with_ring(storage, batch, bytes_transferred);
        pthread_mutex_unlock(&ring_mutex);
    }
    if (status || *bytes_transferred == batch->bytes)
        return status;
    int64_t fallback_bytes;
    sluice_batch_t remainder = sluice_batch_skip(batch, *bytes_transferred);
    status = sluice_fbtl_posix_transfer(storage, &remainder, &fallback_bytes);
    *bytes_transferred += fallback_bytes;
    return status;
}

static const sluice_parameter_t parameters[] = {{"writes", SLUICE_TRISTATE, "false", &write_mode,
                                                 "Whether scattered writes use the ring too, as reads do"},
                                                {}};

static const sluice_fbtl_t uring = {
    .base =
        {.abi = SLUICE_ABI, .name = "uring", .priority = 20, .query = query_file, .parameters = parameters},
    .transfer = transfer_batch,
};

SLUICE_COMPONENT(fbtl, uring, uring);
