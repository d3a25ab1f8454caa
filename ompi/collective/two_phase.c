#include "ompi/collective/two_phase.h"

#include "ompi/collective/buffer_io.h"
#include "ompi/collective/internode.h"
#include "ompi/collective/packet.h"
#include "ompi/host/progress.h"
#include "ompi/storage/sieve.h"
#include "opal/copy.h"

typedef struct {
    sluice_collective_t *call;
    sluice_aggregator_map_t *map;
    sluice_plan_t plan;
    int64_t own_aggregator; /* this rank's number in the plan, or -1 */
    sluice_status_t status;
    int64_t bytes_read;

    int64_t round, next_aggregator, next_byte; /* where this rank continues to fill its send buffer */
    sluice_internode_t internode;
    bool has_message;            /* the receive buffer has one that waits for a collective buffer */
    sluice_task_t *awaited_task; /* if that is what this rank is waiting for */
    sluice_collective_buffer_t buffers[2], *current;
    sluice_collective_buffer_t *full; /* and not yet being written */
} state_t;

#define FOR_EACH_PACKET(packet, send_buffer)                                  \
    for (sluice_packet_t *packet = (sluice_packet_t *)(send_buffer)->packets; \
         (char *)packet < (send_buffer)->packets + (send_buffer)->size;       \
         packet = (sluice_packet_t *)((char *)packet + sluice_packet_get_size(packet)))

/* One iteration of a wait loop. */
static void make_progress(state_t *state)
{
    sluice_progress();
    if (state->awaited_task)
        sluice_worker_sleep(state->awaited_task);
    state->awaited_task = nullptr;
}

/* ---- The aggregator ---- */

static bool is_buffer_idle(state_t *state, sluice_collective_buffer_t *buffer)
{
    if (sluice_task_is_pending(&buffer->task)) {
        state->awaited_task = &buffer->task;
        return false;
    }
    state->status = sluice_keep_first_error(state->status, buffer->status);
    return true;
}

static sluice_collective_buffer_t *get_other_buffer(state_t *state)
{
    return &state->buffers[state->current == state->buffers];
}

/* Returns false if the range is outside the access. */
static bool set_buffer_range(const state_t *state, sluice_collective_buffer_t *buffer, int64_t round)
{
    const sluice_access_pattern_t *pattern = &state->call->pattern;
    sluice_range_t range = sluice_plan_get_range(&state->plan, state->own_aggregator, round);
    buffer->round = round;
    buffer->origin = range.start;
    buffer->range =
        (sluice_range_t){sluice_max(range.start, pattern->start), sluice_min(range.end, pattern->end)};
    return buffer->range.start < buffer->range.end;
}

/* Returns whether the current buffer is ready for this round's packets. It is called when one has arrived, so
 * a range without any costs nothing. A dense read also reads the next round ahead. */
static bool prepare_buffer(state_t *state)
{
    sluice_collective_buffer_t *buffer = state->current, *next = get_other_buffer(state);
    bool is_read = !state->call->source.is_write;
    if (!is_buffer_idle(state, buffer))
        return false;
    if (buffer->round != state->round) {
        set_buffer_range(state, buffer, state->round);
        if (is_read)
            sluice_collective_buffer_read(buffer);
    }
    if (is_read && !state->plan.is_per_node && sluice_fcoll_is_dense(&state->call->pattern) &&
        !sluice_task_is_pending(&next->task) && next->round <= state->round &&
        set_buffer_range(state, next, state->round + 1))
        sluice_collective_buffer_read(next);
    return is_buffer_idle(state, buffer);
}

static void process_packet(const state_t *state, const sluice_packet_t *packet, sluice_payload_t *payload)
{
    sluice_collective_buffer_t *buffer = state->current;
    if (state->call->source.is_write)
        sluice_packet_scatter(packet, 0, buffer->data, buffer->coverage);
    else if (buffer->status)
        payload->bytes_read = -1;
    else
        sluice_packet_gather(packet, buffer->data, buffer->valid_bytes, payload);
}

static void serve_own_node(state_t *state)
{
    for (int local_rank = 0; state->own_aggregator >= 0 && local_rank < state->map->local_size;
         local_rank++) {
        const sluice_send_buffer_t *send_buffer = sluice_get_send_buffer(&state->map->buffers, local_rank);
        FOR_EACH_PACKET(packet, send_buffer)
        {
            if (packet->aggregator != state->own_aggregator)
                continue;
            while (!prepare_buffer(state))
                make_progress(state);
            process_packet(state, packet, sluice_packet_get_payload(packet));
        }
    }
}

/* Processes one message from another node, if one has arrived. It does not block, and returns false if it
 * must be called again before the step can end. */
static bool serve_other_nodes(state_t *state)
{
    sluice_internode_t *internode = &state->internode;
    if (state->own_aggregator < 0 || state->plan.is_per_node ||
        state->map->local_size == state->call->pattern.rank_count)
        return true;
    if (!state->has_message && !(state->has_message = sluice_internode_receive(internode)))
        return sluice_internode_is_idle(internode);
    if (!prepare_buffer(state))
        return false;
    const sluice_buffers_t *buffers = &state->map->buffers;
    int64_t reply_size = 0;
    for (int64_t offset = 0; offset < internode->size;) {
        const sluice_packet_t *packet = (const sluice_packet_t *)(buffers->receive_buffer + offset);
        process_packet(state, packet, (sluice_payload_t *)(buffers->reply_buffer + reply_size));
        offset +=
            internode->is_write ? sluice_packet_get_size(packet) : sluice_packet_get_request_size(packet);
        reply_size += sluice_packet_get_payload_size(packet);
    }
    if (!internode->is_write)
        sluice_internode_reply(internode, reply_size);
    state->has_message = false;
    return sluice_internode_is_idle(internode);
}

static void write_full_buffer(state_t *state)
{
    if (state->full)
        sluice_collective_buffer_write(state->full, true);
    state->full = nullptr;
}

/* ---- Every rank ---- */

/* Adds a packet for the next aggregator that has data of this rank in this round. Returns false if there is
 * none, or if the send buffer is full. */
static bool add_packet(state_t *state, sluice_send_buffer_t *send_buffer)
{
    const sluice_batch_t *batch = &state->call->batch;
    int64_t capacity = state->map->buffers.send_size - (int64_t)sizeof *send_buffer - send_buffer->size;
    state->next_aggregator = sluice_plan_find_next_aggregator(&state->plan, &batch->file, batch->bytes,
                                                              state->round, state->next_aggregator);
    if (state->next_aggregator == state->plan.aggregator_count || capacity < SLUICE_PACKET_SIZE_MIN)
        return false;
    sluice_range_t range = sluice_plan_get_range(&state->plan, state->next_aggregator, state->round);
    int64_t start =
        sluice_max(state->next_byte, sluice_stream_count_below(&batch->file, batch->bytes, range.start));
    sluice_batch_t part = sluice_batch_skip(batch, start);
    sluice_batch_truncate(&part, range.end);

    sluice_packet_t *packet = (sluice_packet_t *)(send_buffer->packets + send_buffer->size);
    *packet = (sluice_packet_t){.aggregator = (int32_t)state->next_aggregator, .start = start};
    sluice_packet_encode(packet, capacity, &part, range.start);
    send_buffer->size += sluice_packet_get_size(packet);
    state->next_byte = start + packet->data_size;
    bool is_complete = packet->data_size == part.bytes;
    state->next_aggregator += is_complete;
    return is_complete;
}

/* Copies the payloads of a read to the batch's memory. The file ends at the first one that is short. */
static void unpack_payloads(state_t *state, const sluice_send_buffer_t *send_buffer)
{
    FOR_EACH_PACKET(packet, send_buffer)
    {
        const sluice_payload_t *payload = sluice_packet_get_payload(packet);
        int64_t bytes_read = sluice_max(payload->bytes_read, 0);
        sluice_stream_t memory = sluice_stream_skip(state->call->batch.memory, packet->start);
        sluice_stream_t packed = sluice_stream_from_buffer(payload->data);
        sluice_copy(&memory, &packed, bytes_read);
        if (bytes_read < packet->data_size)
            state->bytes_read = sluice_min(state->bytes_read, packet->start + bytes_read);
    }
}

/* Returns the next round in which any rank has data, which is SLUICE_NO_ROUND after a failure on any. */
static int64_t reduce_next_round(state_t *state)
{
    const sluice_batch_t *batch = &state->call->batch;
    const sluice_comm_t *comm = state->call->file->comm;
    sluice_reduction_t next = {.min = {state->round}};
    if (state->next_aggregator == state->plan.aggregator_count)
        next.min[0] = sluice_plan_find_next_round(&state->plan, &batch->file, batch->bytes, state->round + 1);
    sluice_allreduce_request_t request;
    sluice_status_t status = SLUICE_OK;
    sluice_allreduce_start(&request, state->plan.is_per_node ? comm->node_comm : comm->mpi_comm,
                           state->status, &next);
    for (;; make_progress(state)) {
        bool is_idle = serve_other_nodes(state);
        if (sluice_allreduce_test(&request, &status, &next) && is_idle)
            break;
    }
    state->status = sluice_keep_first_error(state->status, status);
    return status ? SLUICE_NO_ROUND : next.min[0];
}

static int64_t run_exchange_step(state_t *state)
{
    sluice_send_buffer_t *send_buffer = sluice_get_send_buffer(&state->map->buffers, state->map->local_rank);
    for (send_buffer->size = 0; add_packet(state, send_buffer);)
        continue;
    MPI_Request barrier = MPI_REQUEST_NULL;
    sluice_record_mpi_result(&state->status, PMPI_Ibarrier(state->map->node_comm, &barrier));
    write_full_buffer(state);
    while (!sluice_test_request(&barrier, &state->status))
        make_progress(state);

    if (state->map->local_rank == 0 && !state->plan.is_per_node)
        sluice_internode_send(&state->internode, &state->plan, state->call->file->comm->node_count);
    serve_own_node(state);
    for (serve_other_nodes(state); !sluice_internode_test_sends(&state->internode); serve_other_nodes(state))
        make_progress(state);

    int64_t next_round = reduce_next_round(state);
    if (!state->call->source.is_write)
        unpack_payloads(state, send_buffer);
    state->internode.parity ^= 1;
    return next_round;
}

static void start_round(state_t *state, int64_t round)
{
    /* A buffer that is still being written belongs to an earlier round. */
    if (state->call->source.is_write && state->current->round == state->round)
        state->full = state->current;
    /* A local file takes one write at a time. So half of the ranks fill their send buffers while the others
     * write. */
    if (round == SLUICE_NO_ROUND || !state->call->file->backend.storage.traits.is_local ||
        state->map->local_rank % 2 == 0)
        write_full_buffer(state);
    state->current = get_other_buffer(state);
    state->round = round;
    state->next_aggregator = state->next_byte = 0;
}

static void init_state(state_t *state, sluice_collective_t *call, sluice_aggregator_map_t *map)
{
    *state = (state_t){
        call,
        map,
        sluice_get_plan(call),
        .bytes_read = call->batch.bytes,
        .internode = {map, call->source.is_write, .receive = MPI_REQUEST_NULL, .reply = MPI_REQUEST_NULL},
        .current = state->buffers};
    sluice_plan_t *plan = &state->plan;
    /* With a per-node plan no data leaves the node, so even one that cb_config_list omits needs its leader.
     */
    if (plan->is_per_node)
        plan->aggregator_count =
            sluice_min(plan->aggregator_count, sluice_max(map->max_aggregators_on_node, 1));
    state->own_aggregator = plan->is_per_node ? map->local_rank : map->rank;
    if (state->own_aggregator >= plan->aggregator_count)
        state->own_aggregator = -1;
    else if (!plan->is_per_node)
        state->own_aggregator = sluice_plan_get_aggregator(plan, call->pattern.node_count, map->rank);
    for (int i = 0; i < 2; i++)
        state->buffers[i] = (sluice_collective_buffer_t){.file = call->file,
                                                         .call_name = call->source.call_name,
                                                         .data = map->buffers.collective_buffers[i],
                                                         .coverage = map->buffers.coverage[i],
                                                         .round = -1};
}

void sluice_two_phase_transfer(sluice_collective_t *call)
{
    sluice_aggregator_map_t *map = sluice_get_aggregator_map(call->file->comm);
    if (map->buffers.cb_buffer_size != call->cb_buffer_size &&
        !sluice_aggregator_map_create_buffers(call->file->comm, call->cb_buffer_size)) {
        call->flags |= SLUICE_LACKS_BUFFERS;
        return;
    }
    state_t state;
    init_state(&state, call, map);
    /* The file domains are disjoint, unless each node has its own. */
    bool is_exclusive = call->source.is_write && call->flags & SLUICE_MAY_SIEVE &&
                        !(call->flags & SLUICE_HAS_OTHER_WRITERS) && !state.plan.is_per_node;
    sluice_sieve_set_exclusive(&call->file->backend, is_exclusive);
    sluice_timer_t timer = sluice_timer_start(call->file->record, SLUICE_OP_EXCHANGE, call->batch.bytes);
    while (state.round != SLUICE_NO_ROUND) {
        int64_t round = run_exchange_step(&state);
        if (round != state.round)
            start_round(&state, round);
    }
    while (!is_buffer_idle(&state, &state.buffers[0]) || !is_buffer_idle(&state, &state.buffers[1]))
        make_progress(&state);
    sluice_timer_stop(timer);
    sluice_sieve_set_exclusive(&call->file->backend, false);
    call->status = sluice_keep_first_error(state.status, state.internode.status);
    if (!call->source.is_write && !call->status)
        call->status = call->source.advance(call->source.owner, &call->batch, state.bytes_read);
}
