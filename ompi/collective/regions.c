#include "ompi/collective/regions.h"

#include "ompi/collective/aggregator_map.h"
#include "ompi/collective/two_phase.h"
#include "ompi/comm/allreduce.h"

/* Collective. Sets file->region to one that contains `offset`. One rank queries the file system, as the
 * nodes may have cached different versions of the layout. */
static sluice_status_t update_region(const sluice_collective_t *call, int64_t offset)
{
    enum { END, STRIPE_SIZE, STRIPE_COUNT }; /* maxima */
    sluice_file_t *file = call->file;
    const sluice_storage_t *storage = &file->backend.storage;
    if (offset >= file->region.start && offset < file->region.end)
        return SLUICE_OK;
    sluice_reduction_t all = {};
    if (sluice_get_aggregator_map(file->comm)->rank == 0) {
        sluice_region_t region = {offset, INT64_MAX, call->pattern.stripe_size, call->pattern.stripe_count};
        if (storage->traits.has_target_locks && storage->fs->get_region)
            storage->fs->get_region(storage, &region);
        all = (sluice_reduction_t){.max = {region.end, region.stripe_size, region.stripe_count}};
    }
    SLUICE_TRY(sluice_allreduce_gather(file->comm, SLUICE_OK, &all, nullptr));
    file->region = (sluice_region_t){offset, all.max[END], all.max[STRIPE_SIZE], all.max[STRIPE_COUNT]};
    return SLUICE_OK;
}

static sluice_batch_t skip_to_offset(const sluice_batch_t *batch, int64_t offset)
{
    return sluice_batch_skip(batch, sluice_stream_count_below(&batch->file, batch->bytes, offset));
}

/* Collective. Writes from `offset` to the end of file->region. */
static void write_region(sluice_collective_t *call, int64_t offset)
{
    const sluice_region_t *region = &call->file->region;
    sluice_collective_t part = *call;
    part.pattern.start = offset;
    part.pattern.end = sluice_min(region->end, call->pattern.end);
    part.pattern.bytes = sluice_min(call->pattern.bytes, part.pattern.end - offset);
    part.pattern.stripe_size = region->stripe_size;
    part.pattern.stripe_count = region->stripe_count;
    part.batch = skip_to_offset(&call->batch, offset);
    sluice_batch_truncate(&part.batch, part.pattern.end);
    sluice_two_phase_transfer(&part);
    call->status = part.status;
    call->flags = part.flags;
}

void sluice_two_phase_write_regions(sluice_collective_t *call)
{
    const sluice_file_t *file = call->file;
    for (int64_t offset = call->pattern.start; !call->status;) {
        if ((call->status = update_region(call, offset)))
            return;
        write_region(call, offset);
        if (file->region.end >= call->pattern.end || call->flags & SLUICE_LACKS_BUFFERS)
            return;
        sluice_batch_t remainder = skip_to_offset(&call->batch, file->region.end);
        sluice_reduction_t next = {
            .min = {remainder.bytes > 0 ? sluice_batch_get_start(&remainder) : SLUICE_OFFSET_MAX}};
        call->status = sluice_allreduce_gather(file->comm, call->status, &next, nullptr);
        offset = next.min[0];
    }
}
