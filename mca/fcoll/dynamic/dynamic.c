/* fcoll dynamic: the ranks of each node aggregate their own data, so none crosses between nodes. This suits
 * accesses in which adjacent ranks have adjacent ranges of the file. */
#include "mca/fcoll/fcoll.h"

static sluice_plan_t make_plan(const sluice_access_pattern_t *pattern)
{
    sluice_plan_t plan = sluice_fcoll_get_default_plan(pattern);
    plan.aggregator_count = sluice_divide_up(plan.aggregator_count, pattern->node_count);
    plan.is_per_node = true;
    return plan;
}

static const sluice_fcoll_t dynamic = {
    .base = {.abi = SLUICE_ABI, .name = "dynamic", .priority = 5},
    .plan = make_plan,
};

SLUICE_COMPONENT(fcoll, dynamic, dynamic);
