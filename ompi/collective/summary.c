#include "ompi/collective/summary.h"

#include "ompi/collective/aggregator_map.h"
#include "ompi/collective/small_write.h"
#include "ompi/collective/tuning.h"
#include "ompi/comm/allreduce.h"
#include "ompi/config/config.h"
#include "ompi/host/host.h"
#include "ompi/storage/coherence.h"

/* Settings are reduced too, so that ranks whose settings wrongly differ still take the same route. */
enum { BYTES, EXTENT_COUNT };                                      /* sums */
enum { START, MAX_EXTENT };                                        /* minima */
enum { END, CB_BUFFER_SIZE, CB_NODES, STRIPE_SIZE, STRIPE_COUNT }; /* maxima */

static int64_t get_sieving_flags(const sluice_file_t *file, bool is_write)
{
    const sluice_backend_t *backend = &file->backend;
    if (!is_write)
        return SLUICE_MAY_SIEVE * (sluice_fbtl_get_sieving_mode(&file->hints, false) != SLUICE_DISABLE);
    if (!backend->sieving.is_enabled)
        return 0;
    bool has_other_writers = !(file->amode & MPI_MODE_UNIQUE_OPEN) || file->pending_operation_count > 0 ||
                             sluice_host_is_threaded();
    return SLUICE_MAY_SIEVE | SLUICE_HAS_OTHER_WRITERS * has_other_writers;
}

static sluice_reduction_t encode_summary(const sluice_collective_t *call, bool is_last)
{
    const sluice_file_t *file = call->file;
    const sluice_traits_t *traits = &file->backend.storage.traits;
    const sluice_batch_t *batch = &call->batch;
    sluice_range_t range = sluice_batch_get_range(batch);
    bool is_enabled = sluice_hints_get_cb_mode(&file->hints, batch->is_write) == SLUICE_ENABLE;
    return (sluice_reduction_t){
        .flags = SLUICE_CB_DISABLED * !sluice_may_aggregate(file, batch) | SLUICE_CB_ENABLED * is_enabled |
                 SLUICE_IS_REMOTE * !traits->is_local |
                 (traits->uses_direct_io
                      ? SLUICE_USES_DIRECT_IO
                      : SLUICE_NEEDS_FLUSH * (traits->has_incoherent_cache && file->comm->node_count > 1)) |
                 SLUICE_HAS_TARGET_LOCKS * sluice_has_target_locks(file, batch) |
                 get_sieving_flags(file, batch->is_write),
        .sum = {batch->bytes,
                is_last ? sluice_count_requests(file, batch) : sluice_batch_count_extents(batch)},
        .min = {range.end > 0 ? range.start : SLUICE_OFFSET_MAX, sluice_config.two_phase_max_extent},
        .max = {range.end, sluice_hints_get_cb_size(&file->hints), file->hints.cb_nodes,
                file->hints.striping_unit, traits->stripe_count}};
}

static void decode_summary(sluice_collective_t *call, const sluice_reduction_t *all)
{
    const sluice_comm_t *comm = call->file->comm;
    call->last_step = SLUICE_ROUTE_SUMMARIZE;
    call->flags = all->flags;
    call->cb_buffer_size = all->max[CB_BUFFER_SIZE];
    call->max_extent = all->min[MAX_EXTENT];
    call->pattern = (sluice_access_pattern_t){
        .is_write = call->source.is_write,
        .is_local = !(all->flags & SLUICE_IS_REMOTE),
        .has_target_locks = all->flags & SLUICE_HAS_TARGET_LOCKS,
        .uses_direct_io = all->flags & SLUICE_USES_DIRECT_IO,
        .start = all->min[START],
        .end = all->max[END],
        .bytes = all->sum[BYTES],
        .extent_count = all->sum[EXTENT_COUNT],
        .rank_count = comm->rank_count,
        .node_count = comm->node_count,
        .max_aggregators = sluice_get_aggregator_map(comm)->max_aggregators,
        .requested_aggregators = all->max[CB_NODES],
        .stripe_size = all->max[STRIPE_SIZE],
        .stripe_count = all->max[STRIPE_COUNT],
        .aggregators_per_stripe = sluice_min(call->file->hints.co_ratio, comm->rank_count),
        .max_bytes_per_round = sluice_get_collective_buffer_size(call->cb_buffer_size)};
    call->pattern.is_sieved = all->flags & SLUICE_MAY_SIEVE && sluice_has_short_holes(&call->pattern);
}

static sluice_status_t write_on_root(const sluice_reduce_payload_t *payload, sluice_reduction_t *all)
{
    sluice_collective_t *call = payload->argument;
    decode_summary(call, all);
    bool should_write = sluice_choose_collective_route(call) == SLUICE_ROUTE_SMALL_WRITE_TREE;
    all->flags |= should_write ? SLUICE_WRITTEN_BY_ROOT : SLUICE_NOT_INLINED; /* the others follow rank 0 */
    return should_write ? sluice_small_write_flush(call, payload->data, payload->size) : SLUICE_OK;
}

/* Another node may be about to access what this rank has written. Returns whether there is any. */
static bool flush_before_summary(sluice_collective_t *call)
{
    sluice_backend_t *backend = &call->file->backend;
    bool has_written = sluice_test_and_clear_written(backend);
    if (call->source.is_write)
        sluice_invalidate_client_cache(backend);
    call->status = sluice_keep_first_error(call->status, sluice_flush_client_cache(backend));
    return has_written;
}

/* After a failure, the batch is empty. Returns whether it is the last. */
static bool load_batch(sluice_collective_t *call, const sluice_aggregator_map_t *map)
{
    bool is_last = true;
    int64_t limit = sluice_hints_get_cb_size(&call->file->hints) / 2 / map->max_local_size;
    if (!call->status)
        call->status = call->source.load(call->source.owner, limit, &call->batch, &is_last);
    if (!call->status && call->batch.bytes > 0)
        return is_last;
    call->batch = (sluice_batch_t){call->source.is_write, sluice_stream_from_offset(0),
                                   .memory = sluice_stream_from_offset(0)};
    return true;
}

void sluice_summarize(sluice_collective_t *call)
{
    sluice_file_t *file = call->file;
    const sluice_extent_source_t *source = &call->source;
    sluice_aggregator_map_t *map = sluice_get_aggregator_map(file->comm);
    bool follows_write = call->last_step == SLUICE_ROUTE_TWO_PHASE && source->is_write && !call->status;
    if (follows_write)
        call->status = source->advance(source->owner, &call->batch, call->batch.bytes);
    bool has_written = file->comm->node_count > 1 && flush_before_summary(call);
    bool is_last = load_batch(call, map);
    sluice_reduction_t all = encode_summary(call, is_last);

    /* Each rank may inline an equal share of the payload. */
    sluice_reduce_payload_t payload = {map->payload, 0, sizeof map->payload, write_on_root, call};
    int64_t share =
        sluice_min(SLUICE_SMALL_WRITE_MAX_BYTES, all.max[CB_BUFFER_SIZE] / 2) / file->comm->rank_count;
    if (is_last && sluice_is_small_write(file, &call->batch))
        payload.size = (int)sluice_small_write_encode(payload.data, share, &call->batch);
    if ((call->batch.bytes > 0 && payload.size == 0) || (file->comm->rank == 0 && map->rank != 0))
        all.flags |= SLUICE_NOT_INLINED;
    all.flags |= SLUICE_HAS_WRITTEN * has_written;

    if (call->status)
        sluice_error_report(file->path, source->call_name); /* each rank reports its own failure */
    call->status =
        sluice_allreduce_gather(file->comm, call->status, &all, source->is_write ? &payload : nullptr);
    decode_summary(call, &all);
    /* A rank must see its own writes, also when an aggregator on another node has read or written for it. */
    if (all.flags & (SLUICE_HAS_WRITTEN | SLUICE_WRITTEN_BY_ROOT))
        sluice_invalidate_client_cache(&file->backend);
    /* No rank knows whose bytes an aggregator's failure affected, so none of the previous batch counts. */
    if (call->status && follows_write && !(all.flags & SLUICE_WRITTEN_BY_ROOT))
        source->retract(source->owner);
}

void sluice_small_write_tree_complete(sluice_collective_t *call)
{
    sluice_timer_stop(sluice_timer_start(call->file->record, SLUICE_OP_EXCHANGE, call->batch.bytes));
    call->status = call->source.advance(call->source.owner, &call->batch, call->batch.bytes);
}
