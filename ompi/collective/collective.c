#include "ompi/collective/collective.h"

#include "ompi/collective/aggregator_map.h"
#include "ompi/collective/regions.h"
#include "ompi/collective/score.h"
#include "ompi/collective/small_write_shm.h"
#include "ompi/collective/summary.h"
#include "ompi/collective/two_phase.h"
#include "ompi/comm/allreduce.h"
#include "ompi/storage/coherence.h"
#include "ompi/transfer/independent.h"

sluice_status_t sluice_collective_complete(const sluice_access_t *access, sluice_status_t status)
{
    return sluice_allreduce_status(access->file->comm, sluice_flush_collective_write(access, status));
}

bool sluice_collective_ensure_aggregators(sluice_file_t *file)
{
    if (sluice_has_planner(file))
        return true;
    if (!file->collective->has_aggregator_map &&
        sluice_aggregator_map_ensure(file->comm, file->hints.cb_config_list)) {
        sluice_error_clear();
        return false;
    }
    return file->collective->has_aggregator_map = true;
}

/* Takes the routes that need only call->source, and returns the first other route. */
SLUICE_INLINE sluice_route_t take_source_routes(sluice_collective_t *call, const char **route_name)
{
    for (sluice_route_t route;; call->last_step = route)
        switch (route = sluice_choose_collective_route(call)) {
        case SLUICE_ROUTE_SUMMARIZE:
            sluice_summarize(call);
            break;
        case SLUICE_ROUTE_TWO_PHASE:
            *route_name = "two_phase";
            (call->pattern.has_target_locks ? sluice_two_phase_write_regions
                                            : sluice_two_phase_transfer)(call);
            break;
        case SLUICE_ROUTE_SMALL_WRITE_TREE:
            *route_name = "small_write_tree";
            sluice_small_write_tree_complete(call);
            break;
        default:
            return route;
        }
}

/* Returns false if it stops at the independent route, which only a blocking call takes here. */
SLUICE_INLINE bool take_routes(sluice_collective_t *call, sluice_access_t *access, const char **route_name)
{
    sluice_access_t checkpoint = *access;
    for (sluice_route_t route;; call->last_step = route)
        switch (route = take_source_routes(call, route_name)) {
        case SLUICE_ROUTE_SUMMARIZE_ON_NODE:
            sluice_summarize_on_node(call, access);
            break;
        case SLUICE_ROUTE_SCORE:
            call->score = sluice_reduce_aggregation_score(access, &checkpoint);
            if (call->score > 0 && !sluice_collective_ensure_aggregators(call->file))
                call->score = 0;
            checkpoint = *access;
            break;
        case SLUICE_ROUTE_SMALL_WRITE_SHM:
            *route_name = "small_write_shm";
            sluice_small_write_shm(call);
            break;
        case SLUICE_ROUTE_RETRY_INDEPENDENT:
            sluice_error_clear();
            if (call->last_step == SLUICE_ROUTE_SUMMARIZE) /* two-phase I/O has consumed batches */
                sluice_access_rewind(access, &checkpoint);
            call->status = SLUICE_OK;
            [[fallthrough]];
        case SLUICE_ROUTE_INDEPENDENT:
            *route_name = "independent";
            if (call->last_step == SLUICE_ROUTE_SUMMARIZE_ON_NODE ||
                call->last_step == SLUICE_ROUTE_SMALL_WRITE_SHM)
                sluice_small_write_back_off(call->file);
            if (call->is_blocking)
                call->status = sluice_collective_complete(
                    access, call->status ? call->status : sluice_transfer_timed(access));
            return call->is_blocking;
        case SLUICE_ROUTE_START:
        case SLUICE_ROUTE_SUMMARIZE:
        case SLUICE_ROUTE_TWO_PHASE:
        case SLUICE_ROUTE_SMALL_WRITE_TREE: /* take_source_routes returns none of these */
        case SLUICE_ROUTE_COMPLETE:
            return true;
        }
}

SLUICE_INLINE sluice_status_t run_call(sluice_access_t *access, sluice_status_t status, bool is_blocking,
                                       bool *is_complete)
{
    sluice_file_t *file = access->file;
    const char *route_name = "independent"; /* also for transfers before the first reduction */
    sluice_collective_t call;               /* not cleared, which would slow small calls */
    call.file = file;
    sluice_access_init_source(access, &call.source);
    call.is_blocking = is_blocking;
    call.last_step = SLUICE_ROUTE_START;
    call.status = status;
    bool needs_mutex = sluice_has_planner(file) || file->write_behind;
    if (needs_mutex)
        pthread_mutex_lock(&file->collective->mutex);
    *is_complete = take_routes(&call, access, &route_name);
    if (needs_mutex)
        pthread_mutex_unlock(&file->collective->mutex);
    sluice_file_log_route(file, access->call_name, route_name);
    return call.status;
}

sluice_status_t sluice_collective_run(sluice_access_t *access, sluice_status_t status)
{
    if (!status && sluice_has_planner(access->file)) {
        sluice_batch_t batch;
        sluice_access_get_batch(access, &batch);
        if (sluice_prefers_independent_io(access->file, &batch))
            status = sluice_transfer_timed(access);
    }
    return run_call(access, status, true, &(bool){});
}

sluice_status_t sluice_collective_aggregate(sluice_access_t *access, sluice_status_t status,
                                            bool *is_complete)
{
    return run_call(access, status, false, is_complete);
}

static sluice_status_t load_whole_batch(void *remainder, int64_t, sluice_batch_t *batch, bool *is_last)
{
    *batch = *(sluice_batch_t *)remainder;
    *is_last = true;
    return SLUICE_OK;
}

static sluice_status_t consume_whole_batch(void *remainder, const sluice_batch_t *, int64_t)
{
    ((sluice_batch_t *)remainder)->bytes = 0;
    return SLUICE_OK;
}

static void ignore_retraction(void *)
{
}

bool sluice_collective_write_batch(sluice_file_t *file, const sluice_batch_t *batch, const char *call_name,
                                   sluice_access_pattern_t *pattern)
{
    sluice_batch_t remainder = *batch;
    sluice_collective_t call = {file, .source = {true, call_name, &remainder, load_whole_batch,
                                                 consume_whole_batch, ignore_retraction}};
    sluice_summarize(&call);
    *pattern = call.pattern;
    sluice_route_t route = take_source_routes(&call, &(const char *){});
    /* The summary flushes only between nodes, but the file may have been opened on others too. */
    if (file->comm->node_count == 1 && !call.status && route != SLUICE_ROUTE_INDEPENDENT)
        call.status = sluice_allreduce_gather(file->comm, sluice_flush_client_cache(&file->backend),
                                              &(sluice_reduction_t){}, nullptr);
    bool is_written = !call.status && route != SLUICE_ROUTE_INDEPENDENT;
    sluice_file_log_route(file, call_name, is_written ? "two_phase" : "independent");
    return is_written;
}
