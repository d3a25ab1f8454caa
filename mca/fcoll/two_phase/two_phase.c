/* fcoll two_phase: each aggregator has one contiguous file domain, of equal size. */
#include "mca/fcoll/fcoll.h"

static sluice_plan_t make_plan(const sluice_access_pattern_t *pattern)
{
    sluice_plan_t plan = sluice_fcoll_get_default_plan(pattern);
    int64_t span = pattern->end - plan.origin;
    plan.domain_size =
        sluice_round_up(sluice_divide_up(span, plan.aggregator_count), sluice_fcoll_get_alignment(pattern));
    plan.aggregator_count = sluice_divide_up(span, plan.domain_size);
    plan.bytes_per_round = sluice_min(plan.bytes_per_round, plan.domain_size);
    return plan;
}

static const sluice_fcoll_t two_phase = {
    .base = {.abi = SLUICE_ABI, .name = "two_phase", .priority = 30},
    .plan = make_plan,
};

SLUICE_COMPONENT(fcoll, two_phase, two_phase);
