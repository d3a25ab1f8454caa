/* sharedfp messages: rank 0 holds the counter, and a server thread replies to the other ranks over UDP. It
 * needs nothing of the file system. If UDP is blocked, the engine's counter server is the fallback. */
#include "mca/sharedfp/messages/client.h"
#include "mca/sharedfp/messages/server.h"
#include "mca/sharedfp/sharedfp.h"

typedef struct {
    counter_t *counter; /* on rank 0 */
    client_t *client;   /* on the other ranks */
} state_t;

static sluice_status_t start_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    if (context->rank != 0 || context->is_fallback)
        return SLUICE_OK;
    return create_counter(context->open_id, context->rank_count, &state->counter);
}

static sluice_status_t open_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    if (context->rank_count == 1)
        return SLUICE_OK;
    context->fallback = SLUICE_FALLBACK_NEEDS_PROGRESS;
    endpoint_t endpoint = {};
    sluice_status_t status = context->rank == 0 ? start_server(&endpoint) : SLUICE_OK;
    SLUICE_TRY(context->services->broadcast(context, &endpoint, sizeof endpoint));
    return context->rank == 0 || endpoint.port == 0 ? status : acquire_client(&endpoint, &state->client);
}

static sluice_status_t fetch_add(sluice_sharedfp_context_t *context, int64_t increment, int64_t *previous)
{
    state_t *state = context->state;
    if (state->client)
        return request_fetch_add(state->client, context->open_id, context->rank, increment, previous);
    *previous = increment_counter(state->counter, increment);
    return SLUICE_OK;
}

static sluice_status_t close_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    if (state->client && context->is_left_open)
        request_detach(state->client, context->open_id, context->rank);
    if (state->client)
        release_client(state->client);
    if (state->counter && context->is_left_open)
        abandon_counter(state->counter);
    else if (state->counter)
        delete_counter(state->counter);
    return SLUICE_OK;
}

static const sluice_sharedfp_t messages = {
    .base = {.abi = SLUICE_ABI, .name = "messages", .priority = 20},
    .state_size = sizeof(state_t),
    .start = start_pointer,
    .open = open_pointer,
    .fetch_add = fetch_add,
    .close = close_pointer,
};

SLUICE_COMPONENT(sharedfp, messages, messages);
