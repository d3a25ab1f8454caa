/* Counts messages. It follows the exchange steps of ompi/collective/two_phase.c, and moves no data. */
#include "ompi/collective/packet.h"
#include "test/unit/simulation/simulation.h"

#include <stdlib.h>

typedef struct {
    const call_t *call;
    traffic_t traffic;
    int64_t round, capacity;
    sluice_packet_t *packet;
    struct rank {
        int64_t round, aggregator, start; /* where it resumes encoding */
    } ranks[RANK_COUNT];
    struct counter {
        int64_t step, in_step, total;
    } sent[NODE_COUNT], received[RANK_COUNT];
    struct message {
        int64_t step, node, size;
    } latest[RANK_COUNT]; /* to each aggregator */
} simulation_t;

static void count_message(struct counter *counter, int64_t step, messages_t *maximum)
{
    *counter = (struct counter){step, counter->step == step ? counter->in_step + 1 : 1, counter->total + 1};
    maximum->per_step = sluice_max(maximum->per_step, counter->in_step);
    maximum->total = sluice_max(maximum->total, counter->total);
}

/* In one exchange step, a node's packets for one aggregator make one message. Map ranks are assigned to nodes
 * round-robin. */
static void send_packet(simulation_t *simulation, int64_t node, int64_t aggregator, int64_t size)
{
    traffic_t *traffic = &simulation->traffic;
    struct message *message = &simulation->latest[aggregator];
    if (sluice_plan_get_map_rank(&simulation->call->plan, NODE_COUNT, aggregator) % NODE_COUNT == node)
        return;
    if (message->step != traffic->step_count || message->node != node) {
        *message = (struct message){traffic->step_count, node, 0};
        count_message(&simulation->sent[node], traffic->step_count, &traffic->sent);
        count_message(&simulation->received[aggregator], traffic->step_count, &traffic->received);
    }
    message->size += size;
    traffic->largest_message = sluice_max(traffic->largest_message, message->size);
}

static void fill_send_buffer(simulation_t *simulation, int64_t rank_index)
{
    const sluice_plan_t *plan = &simulation->call->plan;
    struct rank *rank = &simulation->ranks[rank_index];
    /* A read's packets have the same sizes, and need no data. */
    sluice_batch_t batch = {false,
                            get_rank_stream(simulation->call, rank_index),
                            sluice_stream_from_offset(0),
                            simulation->call->layout->size,
                            0,
                            0,
                            0};
    for (int64_t capacity = simulation->capacity;;) {
        rank->aggregator =
            sluice_plan_find_next_aggregator(plan, &batch.file, batch.bytes, rank->round, rank->aggregator);
        if (rank->aggregator == plan->aggregator_count)
            break;
        if (capacity < SLUICE_PACKET_SIZE_MIN)
            return;
        sluice_range_t range = sluice_plan_get_range(plan, rank->aggregator, rank->round);
        rank->start =
            sluice_max(rank->start, sluice_stream_count_below(&batch.file, batch.bytes, range.start));
        sluice_batch_t part = sluice_batch_skip(&batch, rank->start);
        sluice_batch_truncate(&part, range.end);
        sluice_packet_encode(simulation->packet, capacity, &part, range.start);
        send_packet(simulation, rank_index / RANKS_PER_NODE, rank->aggregator,
                    sluice_packet_get_size(simulation->packet));
        capacity -= sluice_packet_get_size(simulation->packet);
        rank->start += simulation->packet->data_size;
        simulation->traffic.bytes += simulation->packet->data_size;
        if (simulation->packet->data_size < part.bytes)
            return;
        rank->aggregator++;
    }
    *rank =
        (struct rank){.round = sluice_plan_find_next_round(plan, &batch.file, batch.bytes, rank->round + 1)};
}

traffic_t count_traffic(const call_t *call, int64_t send_buffer_size)
{
    simulation_t *simulation = calloc(1, sizeof *simulation);
    simulation->call = call;
    simulation->capacity = send_buffer_size - (int64_t)sizeof(sluice_send_buffer_t);
    simulation->packet = malloc(send_buffer_size);
    while (simulation->round != SLUICE_NO_ROUND) {
        int64_t next = SLUICE_NO_ROUND;
        simulation->traffic.step_count++;
        for (int64_t rank = 0; rank < RANK_COUNT; rank++) {
            if (simulation->ranks[rank].round == simulation->round)
                fill_send_buffer(simulation, rank);
            next = sluice_min(next, simulation->ranks[rank].round);
        }
        simulation->round = next;
    }
    traffic_t traffic = simulation->traffic;
    free(simulation->packet);
    free(simulation);
    return traffic;
}
