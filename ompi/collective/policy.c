#include "ompi/collective/policy.h"

#include "ompi/collective/tuning.h"
#include "ompi/config/config.h"
#include "ompi/storage/transfer.h"

static int64_t get_span(const sluice_batch_t *batch)
{
    return sluice_range_get_length(sluice_batch_get_range(batch));
}

static int64_t get_small_write_max_span(int64_t cb_buffer_size)
{
    return sluice_min(sluice_get_collective_buffer_size(cb_buffer_size), SLUICE_SMALL_WRITE_MAX_SPAN);
}

static bool has_short_extents(const sluice_access_pattern_t *pattern, int64_t max_extent)
{
    int64_t min_count =
        pattern->is_write && !pattern->is_local ? SLUICE_REMOTE_WRITE_MIN_EXTENTS : SLUICE_MIN_EXTENTS;
    int64_t limit = pattern->is_local ? SLUICE_LOCAL_SHORT_EXTENT
                                      : sluice_max(pattern->stripe_size, SLUICE_REMOTE_SHORT_EXTENT);
    if (pattern->has_target_locks) {
        min_count = 1;
        limit = SLUICE_BYTES_PER_TARGET_LOCK * sluice_max(pattern->stripe_count, 1);
    }
    limit = sluice_config_get_threshold(max_extent, limit);
    return pattern->extent_count >= min_count && pattern->bytes / pattern->extent_count < limit;
}

static int64_t get_mean_stride(const sluice_access_pattern_t *pattern)
{
    return (pattern->end - pattern->start) / sluice_max(pattern->extent_count, 1);
}

bool sluice_has_short_holes(const sluice_access_pattern_t *pattern)
{
    return !pattern->is_local && get_mean_stride(pattern) <= SLUICE_SIEVED_STRIDE_BYTES;
}

/* A sparse access takes a round for every few extents, which only the revocations of locks outweigh. */
bool sluice_should_aggregate(const sluice_access_pattern_t *pattern, int64_t max_extent)
{
    bool shares_stripes = pattern->has_target_locks && get_mean_stride(pattern) <= pattern->stripe_size;
    return (shares_stripes || sluice_fcoll_is_dense(pattern)) && has_short_extents(pattern, max_extent);
}

sluice_plan_t sluice_get_plan(const sluice_collective_t *call)
{
    const sluice_fcoll_t *fcoll = call->file->fcoll;
    sluice_plan_t plan = (fcoll->plan ? fcoll->plan : sluice_fcoll_get_default_plan)(&call->pattern);
    plan.aggregator_count = sluice_max(sluice_min(plan.aggregator_count, call->pattern.max_aggregators), 1);
    plan.bytes_per_round = sluice_min(plan.bytes_per_round, call->pattern.max_bytes_per_round);
    return plan;
}

/* Whether rank 0 has received all the data, and neither the plan nor a hint sends it elsewhere. */
static bool can_root_write_all(const sluice_collective_t *call)
{
    const sluice_access_pattern_t *pattern = &call->pattern;
    /* Once aggregators hold the locks of their targets, rank 0 would revoke them. */
    bool has_lock_owners = call->file->region.stripe_count > 1;
    if (call->flags & SLUICE_NOT_INLINED || has_lock_owners ||
        pattern->end - pattern->start > get_small_write_max_span(call->cb_buffer_size))
        return false;
    sluice_plan_t plan = sluice_get_plan(call);
    return (plan.aggregator_count == 1 || !pattern->requested_aggregators) && !plan.is_per_node;
}

/* Whether rank 0 has received a write that is too sparse to merge, and one flush can replace several. */
static bool should_write_sparse_on_root(const sluice_collective_t *call)
{
    return call->pattern.is_write && call->flags & SLUICE_NEEDS_FLUSH &&
           !(call->flags & SLUICE_NOT_INLINED) && call->pattern.extent_count > 1 &&
           call->pattern.extent_count <= SLUICE_SHARED_FLUSH_MAX_EXTENTS &&
           !sluice_fcoll_is_dense(&call->pattern) && !sluice_get_plan(call).is_per_node;
}

sluice_route_t sluice_choose_collective_route(const sluice_collective_t *call)
{
    const sluice_access_pattern_t *pattern = &call->pattern;
    sluice_route_t last = call->last_step;
    if (last == SLUICE_ROUTE_START) {
        if (sluice_has_planner(call->file))
            return SLUICE_ROUTE_SUMMARIZE;
        if (!call->source.is_write || !call->file->comm->reduce_slots)
            return SLUICE_ROUTE_INDEPENDENT;
        return call->is_blocking ? SLUICE_ROUTE_SUMMARIZE_ON_NODE : SLUICE_ROUTE_SCORE;
    }
    if (last == SLUICE_ROUTE_SUMMARIZE_ON_NODE) {
        if (!call->status && call->flags & SLUICE_IS_DEFERRED)
            return SLUICE_ROUTE_SCORE;
        if (call->status || pattern->bytes == 0)
            return SLUICE_ROUTE_COMPLETE;
        /* With holes between them, the writes take as many system calls on rank 0 as on their own ranks. */
        bool is_dense =
            pattern->end - pattern->start <= sluice_min(2 * pattern->bytes, SLUICE_SMALL_WRITE_MAX_SPAN);
        return is_dense ? SLUICE_ROUTE_SMALL_WRITE_SHM : SLUICE_ROUTE_INDEPENDENT;
    }
    if (last == SLUICE_ROUTE_SCORE)
        return call->score > 0 ? SLUICE_ROUTE_SUMMARIZE : SLUICE_ROUTE_INDEPENDENT;
    /* The next summary reduces the status of two-phase I/O, and describes the next batches. */
    if (last == SLUICE_ROUTE_TWO_PHASE)
        return call->flags & SLUICE_LACKS_BUFFERS ? SLUICE_ROUTE_INDEPENDENT : SLUICE_ROUTE_SUMMARIZE;

    /* Without a planner, aggregation must not fail where independent I/O would not, or count fewer bytes. */
    if (call->status)
        return sluice_has_planner(call->file) ? SLUICE_ROUTE_COMPLETE : SLUICE_ROUTE_RETRY_INDEPENDENT;
    if (last != SLUICE_ROUTE_SUMMARIZE || pattern->bytes == 0)
        return SLUICE_ROUTE_COMPLETE;
    if (call->flags & SLUICE_CB_DISABLED)
        return SLUICE_ROUTE_INDEPENDENT;
    if (call->flags & SLUICE_WRITTEN_BY_ROOT || should_write_sparse_on_root(call))
        return SLUICE_ROUTE_SMALL_WRITE_TREE;
    if (!(call->flags & SLUICE_CB_ENABLED || sluice_should_aggregate(pattern, call->max_extent)))
        return SLUICE_ROUTE_INDEPENDENT;
    return can_root_write_all(call) ? SLUICE_ROUTE_SMALL_WRITE_TREE : SLUICE_ROUTE_TWO_PHASE;
}

bool sluice_may_aggregate(const sluice_file_t *file, const sluice_batch_t *batch)
{
    return !file->is_atomic && sluice_hints_get_cb_mode(&file->hints, batch->is_write) != SLUICE_DISABLE &&
           batch->file.layout->is_monotonic;
}

int64_t sluice_count_requests(const sluice_file_t *file, const sluice_batch_t *batch)
{
    int64_t span = batch->is_write ? 0 : get_span(batch);
    if (span > 0 && span <= SLUICE_SINGLE_SIEVE_BYTES &&
        sluice_fbtl_should_sieve(&file->backend.storage, batch, span))
        return 1;
    return batch->bytes > 0 ? sluice_batch_count_extents(batch) : 0;
}

bool sluice_prefers_independent_io(const sluice_file_t *file, const sluice_batch_t *batch)
{
    const sluice_storage_t *storage = &file->backend.storage;
    /* Before the summary, other nodes may not have flushed what this read should see. */
    bool needs_flush = !batch->is_write && storage->is_writable && storage->traits.has_incoherent_cache;
    if (needs_flush || batch->bytes == 0 ||
        sluice_hints_get_cb_mode(&file->hints, batch->is_write) == SLUICE_ENABLE)
        return false;
    /* The limits only keep the products within 64 bits. */
    int64_t request_count = sluice_max(sluice_count_requests(file, batch), 1);
    int64_t extent_count = sluice_min(request_count, SLUICE_MIN_EXTENTS) * file->comm->rank_count;
    int64_t length = sluice_min(batch->bytes / request_count, INT64_MAX / extent_count);
    sluice_access_pattern_t pattern = {batch->is_write,
                                       storage->traits.is_local,
                                       sluice_has_target_locks(file, batch),
                                       .bytes = length * extent_count,
                                       .extent_count = extent_count,
                                       .stripe_size = file->hints.striping_unit,
                                       .stripe_count = storage->traits.stripe_count};
    return !has_short_extents(&pattern, sluice_config.two_phase_max_extent);
}

bool sluice_is_small_write(const sluice_file_t *file, const sluice_batch_t *batch)
{
    int64_t limit =
        sluice_config_get_threshold(sluice_config.small_write_max_size, SLUICE_SMALL_WRITE_MAX_BYTES);
    return batch->is_write && batch->bytes > 0 && batch->bytes <= limit &&
           sluice_may_aggregate(file, batch) &&
           get_span(batch) <= get_small_write_max_span(sluice_hints_get_cb_size(&file->hints));
}

bool sluice_is_slow_independently(const sluice_batch_t *batch, int64_t file_size, bool is_backing_off)
{
    sluice_range_t range = sluice_batch_get_range(batch);
    if (sluice_range_get_length(range) > batch->bytes)
        return batch->bytes <= sluice_batch_count_extents(batch) * SLUICE_SLOW_EXTENT_BYTES;
    return !is_backing_off && batch->bytes <= SLUICE_SLOW_EXTENT_BYTES &&
           (range.end > file_size || batch->bytes < SLUICE_SLOW_OVERWRITE_BYTES);
}

bool sluice_should_defer(const sluice_batch_t *batch)
{
    return get_span(batch) > batch->bytes && (sluice_batch_count_extents(batch) >= SLUICE_SCORE_MIN_EXTENTS ||
                                              batch->bytes >= SLUICE_SCORE_MIN_BYTES);
}

int sluice_get_aggregation_score(const sluice_file_t *file, const sluice_batch_t *batch,
                                 const sluice_batch_t *probe)
{
    int64_t span = get_span(batch), limit = sluice_config.two_phase_max_extent;
    if (span <= batch->bytes || !sluice_may_aggregate(file, batch) ||
        !sluice_backend_has_free_space(&file->backend, span))
        return 0;
    bool is_faster = limit > 0 ? batch->bytes / sluice_batch_count_extents(batch) < limit
                               : sluice_backend_prefers_aggregation(&file->backend, probe);
    return is_faster ? SLUICE_SCORE_AGGREGATE : SLUICE_SCORE_INDEPENDENT;
}
