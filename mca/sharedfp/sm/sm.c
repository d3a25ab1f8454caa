/* sharedfp sm: the counter is a lock-free atomic integer in the shared memory of one node. */
#include "mca/sharedfp/sharedfp.h"

static const char *query_file(const sluice_query_t *query, sluice_selection_t *)
{
    if (query->node_count > 1)
        return "the ranks are on several nodes";
    return query->has_shared_memory ? nullptr : "the ranks cannot share memory";
}

static sluice_status_t fetch_add(sluice_sharedfp_context_t *context, int64_t increment, int64_t *previous)
{
    *previous = atomic_fetch_add(context->shared_counter, increment);
    return SLUICE_OK;
}

static const sluice_sharedfp_t sm = {
    .base = {.abi = SLUICE_ABI, .name = "sm", .priority = 30, .query = query_file},
    .fetch_add = fetch_add,
};

SLUICE_COMPONENT(sharedfp, sm, sm);
