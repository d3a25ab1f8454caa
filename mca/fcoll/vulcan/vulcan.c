/* fcoll vulcan: assigns stripes round-robin, so that only one aggregator accesses each storage target.
 * Built a second time, as dynamic_gen2: stock Open MPI has both names for this plan. */
#include "mca/fcoll/fcoll.h"

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    const sluice_traits_t *traits = &query->storage.traits;
    if (!selection->is_user_requested && traits->stripe_count <= 1 && !traits->has_target_locks)
        selection->priority /= 2;
    return nullptr;
}

static sluice_plan_t make_plan(const sluice_access_pattern_t *pattern)
{
    sluice_plan_t plan = sluice_fcoll_get_default_plan(pattern);
    int64_t alignment = sluice_fcoll_get_alignment(pattern), span = pattern->end - plan.origin;
    if (pattern->stripe_count > 1) {
        if (!pattern->requested_aggregators && plan.aggregator_count > pattern->stripe_count)
            plan.aggregator_count = sluice_round_down(plan.aggregator_count, pattern->stripe_count);
        plan.domain_size = alignment;
        plan.domains_per_cycle = sluice_max(pattern->stripe_count, plan.aggregator_count);
        plan.origin = sluice_round_down(pattern->start, alignment * plan.domains_per_cycle);
        /* Several aggregators of one target share a node, and its lock, if the nodes divide the stripes. */
        plan.is_cyclic = plan.aggregator_count > pattern->stripe_count;
    } else {
        int64_t bytes_per_aggregator = sluice_divide_up(span, plan.aggregator_count);
        plan.domain_size = sluice_min(plan.domain_size, sluice_round_up(bytes_per_aggregator, alignment));
    }
    plan.bytes_per_round = sluice_min(plan.bytes_per_round, plan.domain_size);
    return plan;
}

#ifdef AS_DYNAMIC_GEN2
static const sluice_fcoll_t dynamic_gen2 = {
    .base = {.abi = SLUICE_ABI, .name = "dynamic_gen2", .priority = 20, .query = query_file},
    .plan = make_plan,
};
SLUICE_COMPONENT(fcoll, dynamic_gen2, dynamic_gen2);
#else
static const sluice_fcoll_t vulcan = {
    .base = {.abi = SLUICE_ABI, .name = "vulcan", .priority = 40, .query = query_file},
    .plan = make_plan,
};
SLUICE_COMPONENT(fcoll, vulcan, vulcan);
#endif
