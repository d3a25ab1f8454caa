/* sharedfp addproc: an additional process holds the counter. It needs neither locks nor shared memory. */
#include "mca/sharedfp/addproc/helper.h"

typedef struct {
    helper_t *helper;
} state_t;

static const char *query_file(const sluice_query_t *query, sluice_selection_t *)
{
    return query->services->can_spawn() ? nullptr : NO_TRANSPORT_MESSAGE;
}

static sluice_status_t open_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    return acquire_helper(context, &state->helper);
}

static sluice_status_t fetch_add(sluice_sharedfp_context_t *context, int64_t increment, int64_t *previous)
{
    state_t *state = context->state;
    addproc_request_t request = {ADDPROC_FETCH_ADD, context->open_id, increment};
    SLUICE_TRY(execute_request(state->helper, request, previous));
    return *previous < 0 ? sluice_fail_memory() : SLUICE_OK;
}

static sluice_status_t close_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    if (!state->helper || context->rank != 0 || context->services->has_finalize_begun())
        return SLUICE_OK;
    addproc_request_t request = {ADDPROC_DELETE_COUNTER, context->open_id, 0};
    return execute_request(state->helper, request, &(int64_t){});
}

static const sluice_sharedfp_t addproc = {
    .base = {.abi = SLUICE_ABI, .name = "addproc", .priority = 0, .query = query_file},
    .state_size = sizeof(state_t),
    .open = open_pointer,
    .fetch_add = fetch_add,
    .close = close_pointer,
};

SLUICE_COMPONENT(sharedfp, addproc, addproc);
