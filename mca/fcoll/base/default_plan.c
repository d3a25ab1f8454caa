/* The choices that all planners share: the number of aggregators, and the bytes per round. */
#include "mca/fcoll/fcoll.h"
#include "mca/fcoll/tuning.h"

int64_t sluice_fcoll_get_alignment(const sluice_access_pattern_t *pattern)
{
    if (pattern->stripe_size > 0)
        return pattern->stripe_size;
    return sluice_min(DEFAULT_ALIGNMENT_BYTES, pattern->max_bytes_per_round);
}

int64_t sluice_fcoll_count_aggregators(const sluice_access_pattern_t *pattern, int64_t max_count)
{
    if (pattern->requested_aggregators > 0)
        return pattern->requested_aggregators;
    if (sluice_fcoll_is_striped(pattern))
        return pattern->stripe_count * sluice_max(pattern->aggregators_per_stripe, 1);
    int64_t extra_count =
        sluice_fcoll_get_io_bytes(pattern) / pattern->node_count / BYTES_PER_EXTRA_AGGREGATOR;
    int64_t per_node = SLUICE_AGGREGATORS_PER_NODE + sluice_min(extra_count, MAX_EXTRA_AGGREGATORS);
    if (pattern->is_local) /* CPU-bound */
        per_node = pattern->rank_count;
    return sluice_min(per_node * pattern->node_count, max_count);
}

sluice_plan_t sluice_fcoll_get_default_plan(const sluice_access_pattern_t *pattern)
{
    int64_t alignment = sluice_fcoll_get_alignment(pattern);
    int64_t origin = sluice_round_down(pattern->start, alignment);
    int64_t bytes = sluice_fcoll_get_io_bytes(pattern);
    int64_t min_bytes = sluice_min(MIN_TRANSFER_BYTES, pattern->max_bytes_per_round);
    int64_t max_count = sluice_divide_up(bytes, sluice_max(pattern->stripe_size, min_bytes));
    int64_t aggregator_count =
        sluice_min(sluice_fcoll_count_aggregators(pattern, max_count), pattern->max_aggregators);
    int64_t round_bytes = sluice_max(bytes / aggregator_count / TARGET_ROUND_COUNT, MIN_TRANSFER_BYTES);
    if (pattern->uses_direct_io) /* on NFS, each write ends with a commit */
        round_bytes = sluice_round_up(sluice_divide_up(pattern->end - origin, aggregator_count), alignment);
    if (pattern->is_write && pattern->is_local && pattern->node_count == 1) /* a read would gain nothing */
        round_bytes = pattern->rank_count * LOCAL_BYTES_PER_RANK;
    round_bytes = sluice_min(round_bytes, pattern->max_bytes_per_round);
    int64_t domain_size = sluice_max(sluice_round_down(round_bytes, alignment), alignment);
    return (sluice_plan_t){
        .aggregator_count = aggregator_count,
        .origin = origin,
        .domain_size = domain_size,
        .bytes_per_round = sluice_min(domain_size, pattern->max_bytes_per_round),
    };
}
