#include "ompi/transfer/stagger.h"

#include "ompi/storage/transfer.h"
#include "ompi/transfer/tuning.h"

/* The folios of the batch's first section. The last folio is in no section. */
static int64_t count_section_folios(const sluice_comm_t *comm, const sluice_batch_t *batch)
{
    sluice_range_t range = sluice_batch_get_range(batch);
    return sluice_min((range.end - 1) / SLUICE_FOLIO_MAX - range.start / SLUICE_FOLIO_MAX, comm->rank_count);
}

static int64_t count_bytes_in_folios(const sluice_batch_t *batch, int64_t folio_count)
{
    int64_t end = (sluice_batch_get_start(batch) / SLUICE_FOLIO_MAX + folio_count) * SLUICE_FOLIO_MAX;
    return sluice_stream_count_below(&batch->file, batch->bytes, end);
}

int64_t sluice_stagger_get_start(const sluice_comm_t *comm, const sluice_batch_t *batch)
{
    return count_bytes_in_folios(batch, count_section_folios(comm, batch) * comm->rank / comm->rank_count);
}

static sluice_status_t write_part(sluice_file_t *file, const sluice_batch_t *batch, int64_t start,
                                  int64_t end)
{
    sluice_batch_t part = sluice_batch_skip(batch, start);
    part.bytes_after = batch->bytes - end;
    part.bytes = end - start;
    return sluice_backend_transfer(&file->backend, &part, false, &(int64_t){});
}

static bool should_stagger(const sluice_access_t *access)
{
    const sluice_file_t *file = access->file;
    if (!access->is_write || !file->backend.fbtl->has_fast_noncontiguous || file->is_atomic ||
        file->comm->rank == 0 || sluice_access_needs_buffer(access) || !file->view.layout->is_monotonic ||
        sluice_layout_get_mean_length(file->view.layout) >= SLUICE_STAGGER_EXTENT_LIMIT)
        return false;
    /* A write that may not fit goes in order, so that the count covers all that it leaves in the file. */
    int64_t span = sluice_range_get_length(sluice_access_get_range(access));
    return span > access->bytes && sluice_backend_has_free_space(&file->backend, span);
}

void sluice_stagger_write(sluice_access_t *access)
{
    sluice_file_t *file = access->file;
    if (!should_stagger(access))
        return;
    for (;;) {
        sluice_batch_t batch;
        sluice_access_get_batch(access, &batch);
        int64_t start = sluice_stagger_get_start(file->comm, &batch);
        int64_t end = count_bytes_in_folios(&batch, count_section_folios(file->comm, &batch));
        if (end == 0)
            return;
        if (write_part(file, &batch, start, end) || write_part(file, &batch, 0, start)) {
            sluice_error_clear();
            return;
        }
        batch.bytes = end;
        (void)sluice_access_advance(access, &batch, end); /* only a conversion can fail */
    }
}
