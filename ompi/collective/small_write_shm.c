#include "ompi/collective/small_write_shm.h"

#include "ompi/collective/small_write.h"
#include "ompi/collective/tuning.h"
#include "ompi/comm/allreduce.h"
#include "ompi/comm/context_cache.h"
#include "ompi/transfer/independent.h"
#include "opal/shmem.h"

void sluice_small_write_set_file_size(sluice_file_t *file, int64_t size)
{
    file->small_write->file_size = size;
}

void sluice_small_write_back_off(sluice_file_t *file)
{
    file->small_write->backoff_count = SLUICE_SMALL_WRITE_BACKOFF_CALLS;
}

static int64_t get_max_slot_size(const sluice_comm_t *comm)
{
    int64_t share = sluice_min(SLUICE_SLOTS_MAX_BYTES / comm->rank_count, SLUICE_SMALL_WRITE_MAX_BYTES);
    return sluice_max(sluice_round_down(share, SLUICE_CACHE_LINE), SLUICE_SLOT_MIN_BYTES);
}

/* Collective. The attachment's size is that of one slot, and negative if shared memory is unavailable. */
static void grow_slots(sluice_comm_t *comm, int64_t required_size)
{
    int64_t size =
        sluice_min(sluice_round_up(2 * required_size, SLUICE_SLOT_MIN_BYTES), get_max_slot_size(comm));
    sluice_attachment_replace(&comm->small_write_slots, (sluice_attachment_t){});
    void *slots = sluice_comm_share_memory(comm, size * comm->rank_count);
    comm->small_write_slots = (sluice_attachment_t){slots, slots ? size : -1, sluice_shmem_detach};
}

/* Estimates the slot size that the batch needs. Returns 0 if it should not be posted. */
static int64_t get_required_slot_size(const sluice_file_t *file, const sluice_batch_t *batch)
{
    enum { HEADER_BYTES = 192, EXTENT_DESCRIPTION_BYTES = 4 };
    const sluice_small_write_state_t *state = file->small_write;
    if (file->comm->small_write_slots.size < 0 || !sluice_is_small_write(file, batch) ||
        !sluice_is_slow_independently(batch, state->file_size, state->backoff_count > 0))
        return 0;
    int64_t size = HEADER_BYTES + batch->bytes + sluice_batch_count_extents(batch) * EXTENT_DESCRIPTION_BYTES;
    return size <= file->comm->small_write_slots.size || size <= get_max_slot_size(file->comm) ? size : 0;
}

void sluice_summarize_on_node(sluice_collective_t *call, sluice_access_t *access)
{
    enum { POSTED_END, END, REQUIRED_SIZE }; /* maxima */
    sluice_file_t *file = call->file;
    const sluice_attachment_t *slots = &file->comm->small_write_slots;
    char *slot = slots->data ? (char *)slots->data + file->comm->rank * slots->size : nullptr;
    sluice_batch_t *batch = &call->batch;
    sluice_access_get_batch(access, batch);
    sluice_range_t range = sluice_batch_get_range(batch);
    sluice_reduction_t all = {.max = {[END] = range.end}};
    bool is_posted = false;
    int64_t required_size =
        call->status || sluice_access_needs_buffer(access) ? 0 : get_required_slot_size(file, batch);
    if (required_size > sluice_max(slots->size, 0))
        all.max[REQUIRED_SIZE] = required_size;
    else if (required_size > 0 && sluice_small_write_encode(slot, slots->size, batch))
        is_posted = true;
    else if (!call->status && sluice_should_defer(batch))
        all.flags = SLUICE_IS_DEFERRED;
    else if (!call->status)
        call->status = sluice_transfer_timed(access);
    if (!is_posted && slot)
        sluice_small_write_clear(slot);
    all.sum[0] = batch->bytes = is_posted ? batch->bytes : 0;
    all.min[0] = is_posted ? range.start : SLUICE_OFFSET_MAX;
    all.max[POSTED_END] = is_posted ? range.end : 0;

    call->status = sluice_allreduce(file->comm, call->status, &all);
    if (!call->status && !all.flags && all.max[REQUIRED_SIZE] > 0) {
        grow_slots(file->comm, all.max[REQUIRED_SIZE]);
        sluice_summarize_on_node(call, access);
        return;
    }
    file->small_write->file_size = sluice_max(file->small_write->file_size, all.max[END]);
    file->small_write->backoff_count -= file->small_write->backoff_count > 0;
    call->flags = all.flags;
    call->pattern.start = all.min[0];
    call->pattern.end = all.max[POSTED_END];
    call->pattern.bytes = all.sum[0];
}

void sluice_small_write_shm(sluice_collective_t *call)
{
    sluice_comm_t *comm = call->file->comm;
    const sluice_attachment_t *slots = &comm->small_write_slots;
    sluice_timer_t timer = sluice_timer_start(call->file->record, SLUICE_OP_EXCHANGE, call->batch.bytes);
    if (comm->rank == 0)
        call->status =
            sluice_small_write_merge(call, (sluice_range_t){call->pattern.start, call->pattern.end},
                                     slots->data, slots->size * comm->rank_count, slots->size);
    call->status = sluice_allreduce_status(comm, call->status);
    sluice_timer_stop(timer);
    if (!call->status)
        call->status = call->source.advance(call->source.owner, &call->batch, call->batch.bytes);
}
