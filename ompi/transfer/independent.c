#include "ompi/transfer/independent.h"

#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "ompi/storage/transfer.h"
#include "ompi/transfer/stagger.h"
#include "ompi/transfer/tuning.h"

#include <stdlib.h>

/* Passes the batch to the backend in monotonic segments. Only filetypes that interleave make several. */
static sluice_status_t transfer_segments(sluice_file_t *file, const sluice_batch_t *batch, bool is_locked,
                                         int64_t *bytes_transferred)
{
    if (batch->file.layout->is_monotonic)
        return sluice_backend_transfer(&file->backend, batch, is_locked, bytes_transferred);
    for (*bytes_transferred = 0; *bytes_transferred < batch->bytes;) {
        sluice_batch_t segment = sluice_batch_skip(batch, *bytes_transferred);
        segment.file = sluice_view_get_stream(&file->view, segment.file.position, &segment.bytes);
        segment.bytes_before = 0;
        int64_t segment_bytes;
        sluice_status_t status = sluice_backend_transfer(&file->backend, &segment, is_locked, &segment_bytes);
        *bytes_transferred += segment_bytes;
        if (status || segment_bytes < segment.bytes)
            return status;
    }
    return SLUICE_OK;
}

static inline sluice_status_t transfer_next_batch(sluice_access_t *access, int64_t conversion_limit,
                                                  int64_t native_limit, bool is_locked)
{
    sluice_batch_t batch;
    int64_t bytes_transferred;
    SLUICE_TRY(sluice_access_load(access, conversion_limit, &batch));
    if (!access->conversion_buffer)
        batch.bytes = sluice_min(batch.bytes, native_limit);
    sluice_status_t status = transfer_segments(access->file, &batch, is_locked, &bytes_transferred);
    return sluice_keep_first_error(status, sluice_access_advance(access, &batch, bytes_transferred));
}

static sluice_status_t transfer_batches(sluice_access_t *access, bool is_locked)
{
    bool is_local = access->file->backend.storage.traits.is_local;
    int64_t limit = is_local ? SLUICE_LOCAL_CONVERSION_BYTES : SLUICE_REMOTE_CONVERSION_BYTES;
    sluice_status_t status = SLUICE_OK;
    while (access->bytes > 0 && !status)
        status = transfer_next_batch(access, limit, INT64_MAX, is_locked);
    if (access->bounce) /* the worker thread's next operation needs it, perhaps before this one is ended */
        sluice_access_release_buffers(access);
    return status;
}

sluice_status_t sluice_transfer_slice(sluice_access_t *access, int64_t limit)
{
    sluice_status_t status = transfer_next_batch(access, limit, limit, false);
    if (status || access->bytes == 0)
        sluice_access_release_buffers(access);
    free(access->conversion_buffer); /* the next slice needs one of another size */
    access->conversion_buffer = nullptr;
    return status;
}

sluice_status_t sluice_transfer_independent(sluice_access_t *access)
{
    sluice_backend_t *backend = &access->file->backend;
    if (access->bytes >= SLUICE_STAGGER_MIN_BYTES)
        sluice_stagger_write(access);
    if (!access->file->is_atomic || !backend->storage.is_writable || access->bytes == 0)
        return transfer_batches(access, false);
    SLUICE_TRY(sluice_lock_range(backend, SLUICE_LOCK_FOR_ATOMICITY, access->is_write,
                                 sluice_access_get_range(access)));
    return sluice_unlock_range(backend, transfer_batches(access, true));
}

sluice_status_t sluice_flush_collective_write(const sluice_access_t *access, sluice_status_t status)
{
    if (!access->is_write || access->peer_count == 0 || access->file->comm->node_count == 1)
        return status;
    sluice_invalidate_client_cache(&access->file->backend);
    return sluice_keep_first_error(status, sluice_flush_client_cache(&access->file->backend));
}
