#include "ompi/async/coalesce.h"

#include "ompi/async/tuning.h"
#include "ompi/config/config.h"
#include "ompi/host/host.h"
#include "ompi/host/progress.h"
#include "ompi/storage/transfer.h"

typedef struct {
    int64_t offset, address, bytes;
    MPI_Request request;
    const char *call_name;
} entry_t;

sluice_file_t *_Atomic sluice_coalesce_file;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_write;
    int profile_op; /* of the first call */
    int count;
    int64_t end;              /* the file offset after the last call */
    atomic_int backoff_count; /* only a heuristic, so threads may race on it */
    entry_t entries[SLUICE_COALESCE_MAX_CALLS];
} queue;

/* Returns the bytes transferred. It drops an error, as the remaining calls are retried one by one. */
static int64_t transfer_coalesced(sluice_file_t *file)
{
    sluice_builder_t file_builder = {}, memory_builder = {};
    sluice_layout_t *file_layout = nullptr, *memory_layout = nullptr;
    int64_t bytes_transferred = 0;
    sluice_builder_reserve(&file_builder, queue.count);
    for (const entry_t *entry = queue.entries; entry < queue.entries + queue.count; entry++) {
        sluice_builder_add_extent(&file_builder, entry->offset, entry->bytes);
        sluice_builder_add_extent(&memory_builder, entry->address, entry->bytes);
    }
    sluice_status_t status = sluice_builder_finish(&file_builder, &file_layout);
    status = sluice_keep_first_error(status, sluice_builder_finish(&memory_builder, &memory_layout));
    if (!status) {
        sluice_batch_t batch = {
            queue.is_write, {file_layout, 0, 0}, {memory_layout, 0, 0}, .bytes = file_layout->size};
        status = sluice_backend_transfer(&file->backend, &batch, false, &bytes_transferred);
    }
    sluice_layout_release(file_layout);
    sluice_layout_release(memory_layout);
    if (status)
        sluice_error_clear();
    return bytes_transferred;
}

static void transfer_entry(sluice_file_t *file, const entry_t *entry)
{
    int64_t bytes_transferred;
    sluice_batch_t batch = {queue.is_write, sluice_stream_from_offset(entry->offset),
                            sluice_stream_from_offset(entry->address), .bytes = entry->bytes};
    sluice_status_t status = sluice_backend_transfer(&file->backend, &batch, false, &bytes_transferred);
    sluice_host_complete_request(entry->request, sluice_file_report(file, entry->call_name, status),
                                 bytes_transferred);
}

/* The caller holds the mutex. Returns the number of requests completed. */
static int flush_queue()
{
    sluice_file_t *file = sluice_coalesce_file;
    int count = queue.count;
    if (count == 0)
        return 0;
    int64_t remaining_bytes = count >= SLUICE_COALESCE_MIN_CALLS ? transfer_coalesced(file) : 0;
    for (const entry_t *entry = queue.entries; entry < queue.entries + count; entry++) {
        remaining_bytes -= entry->bytes;
        if (remaining_bytes >= 0)
            sluice_host_complete_request(entry->request, MPI_SUCCESS, entry->bytes);
        else
            transfer_entry(file, entry);
    }
    queue.backoff_count = count >= SLUICE_COALESCE_MIN_CALLS ? 0 : SLUICE_COALESCE_BACKOFF_CALLS;
    queue.count = 0;
    sluice_coalesce_file = nullptr;
    return count;
}

void sluice_coalesce_flush()
{
    pthread_mutex_lock(&mutex);
    flush_queue();
    pthread_mutex_unlock(&mutex);
}

static int poll_queue()
{
    if (!sluice_coalesce_file || pthread_mutex_trylock(&mutex) != 0)
        return 0;
    /* A profile attributes this time, which is usually in MPI_Wait, to the queued calls. */
    sluice_record_t *record = queue.count > 0 ? sluice_coalesce_file->record : nullptr;
    int64_t start_time = record ? sluice_get_time_ns() : 0;
    int completed_count = flush_queue();
    if (record)
        sluice_record_get_bin(record, queue.profile_op, queue.entries->bytes)->nanoseconds +=
            sluice_get_time_ns() - start_time;
    pthread_mutex_unlock(&mutex);
    return completed_count;
}

static bool append_entry(const sluice_access_t *access, int profile_op, sluice_range_t range,
                         MPI_Request request)
{
    int64_t gap = range.start - queue.end;
    if (access->file != sluice_coalesce_file || access->is_write != queue.is_write || gap < 0 ||
        gap >= SLUICE_COALESCE_GAP_LIMIT || queue.count == SLUICE_COALESCE_MAX_CALLS)
        flush_queue();
    if (queue.backoff_count > 0)
        return false;
    if (queue.count == 0) {
        sluice_progress_register(poll_queue);
        queue.is_write = access->is_write;
        queue.profile_op = profile_op;
        sluice_coalesce_file = access->file;
    }
    queue.end = range.end;
    queue.entries[queue.count++] =
        (entry_t){range.start, access->memory.stream.origin, access->bytes, request, access->call_name};
    return true;
}

bool sluice_coalesce_enqueue(const sluice_access_t *access, int profile_op, MPI_Request request)
{
    const sluice_file_t *file = access->file;
    int backoff_count = queue.backoff_count;
    if (backoff_count > 0) {
        atomic_store_explicit(&queue.backoff_count, backoff_count - 1, memory_order_relaxed);
        return false;
    }
    int64_t limit = sluice_config_get_threshold(sluice_config.coalesce_max_size, SLUICE_COALESCE_MAX_BYTES);
    if (access->bytes == 0 || access->bytes > limit || file->is_atomic ||
        sluice_access_needs_buffer(access) || access->memory.stream.layout != &sluice_layout_flat)
        return false;
    sluice_range_t range = sluice_access_get_range(access);
    if (sluice_range_get_length(range) != access->bytes || pthread_mutex_trylock(&mutex) != 0)
        return false;
    bool is_queued = append_entry(access, profile_op, range, request);
    pthread_mutex_unlock(&mutex);
    return is_queued;
}
