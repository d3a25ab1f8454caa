#include "ompi/collective/internode.h"

#include "ompi/collective/packet.h"
#include "ompi/host/mpi_error.h"

enum { TAG_REPLY = 2 }; /* packets have the parity as their tag */

/* The first packet of a local rank that the leader has not processed, or nullptr. */
static const sluice_packet_t *peek_packet(const sluice_aggregator_map_t *map, int local_rank)
{
    const sluice_send_buffer_t *send_buffer = sluice_get_send_buffer(&map->buffers, local_rank);
    int64_t offset = map->buffers.packet_offsets[local_rank];
    return offset < send_buffer->size ? (const sluice_packet_t *)(send_buffer->packets + offset) : nullptr;
}

/* The lowest aggregator that has unprocessed packets, or -1. */
static int find_next_aggregator(const sluice_aggregator_map_t *map)
{
    int lowest = -1;
    for (int local_rank = 0; local_rank < map->local_size; local_rank++) {
        const sluice_packet_t *packet = peek_packet(map, local_rank);
        if (packet && (lowest < 0 || packet->aggregator < lowest))
            lowest = packet->aggregator;
    }
    return lowest;
}

static bool is_on_this_node(const sluice_aggregator_map_t *map, int map_rank)
{
    for (int local_rank = 0; local_rank < map->local_size; local_rank++)
        if (sluice_get_send_buffer(&map->buffers, local_rank)->map_rank == map_rank)
            return true;
    return false;
}

/* Posts one message, directly from the send buffers, or with `is_reply` into their payloads. */
static void post_message(sluice_internode_t *internode, int aggregator, int map_rank, bool is_reply)
{
    sluice_buffers_t *buffers = &internode->map->buffers;
    int count = 0;
    for (int local_rank = 0; local_rank < internode->map->local_size; local_rank++) {
        const sluice_packet_t *packet = peek_packet(internode->map, local_rank);
        if (!packet || packet->aggregator != aggregator)
            continue;
        int64_t start = is_reply ? sluice_packet_get_request_size(packet) : 0;
        int64_t end = is_reply || internode->is_write ? sluice_packet_get_size(packet)
                                                      : sluice_packet_get_request_size(packet);
        buffers->displacements[count] = (const char *)packet - buffers->send_buffers + start;
        buffers->lengths[count++] = (int)(end - start);
    }
    MPI_Datatype type;
    MPI_Comm comm = internode->map->comm;
    MPI_Request *request = &buffers->requests[internode->request_count++];
    *request = MPI_REQUEST_NULL;
    sluice_status_t *status = &internode->status;
    sluice_record_mpi_result(
        status, PMPI_Type_create_hindexed(count, buffers->lengths, buffers->displacements, MPI_BYTE, &type));
    sluice_record_mpi_result(status, PMPI_Type_commit(&type));
    /* A synchronous send completes only when its aggregator has matched it. */
    auto send = internode->is_write ? PMPI_Issend : PMPI_Isend;
    int result = is_reply ? PMPI_Irecv(buffers->send_buffers, 1, type, map_rank, TAG_REPLY, comm, request)
                          : send(buffers->send_buffers, 1, type, map_rank, internode->parity, comm, request);
    sluice_record_mpi_result(status, result);
    PMPI_Type_free(&type);
}

void sluice_internode_send(sluice_internode_t *internode, const sluice_plan_t *plan, int node_count)
{
    sluice_aggregator_map_t *map = internode->map;
    memset(map->buffers.packet_offsets, 0, map->local_size * sizeof(int64_t));
    for (int aggregator; (aggregator = find_next_aggregator(map)) >= 0;) {
        int map_rank = (int)sluice_plan_get_map_rank(plan, node_count, aggregator);
        if (!is_on_this_node(map, map_rank)) {
            if (!internode->is_write)
                post_message(internode, aggregator, map_rank, true);
            post_message(internode, aggregator, map_rank, false);
        }
        for (int local_rank = 0; local_rank < map->local_size; local_rank++) {
            const sluice_packet_t *packet = peek_packet(map, local_rank);
            if (packet && packet->aggregator == aggregator)
                map->buffers.packet_offsets[local_rank] += sluice_packet_get_size(packet);
        }
    }
}

bool sluice_internode_test_sends(sluice_internode_t *internode)
{
    MPI_Request *requests = internode->map->buffers.requests;
    while (internode->request_count > 0 &&
           sluice_test_request(&requests[internode->request_count - 1], &internode->status))
        internode->request_count--;
    return internode->request_count == 0;
}

bool sluice_internode_receive(sluice_internode_t *internode)
{
    sluice_status_t *status = &internode->status;
    if (internode->receive == MPI_REQUEST_NULL) {
        int is_found = false;
        MPI_Message message;
        MPI_Status envelope;
        if (sluice_test_request(&internode->reply, status))
            sluice_record_mpi_result(status,
                                     PMPI_Improbe(MPI_ANY_SOURCE, internode->parity, internode->map->comm,
                                                  &is_found, &message, &envelope));
        if (!is_found)
            return false;
        internode->source = envelope.MPI_SOURCE;
        PMPI_Get_count(&envelope, MPI_BYTE, &internode->size);
        sluice_record_mpi_result(status, PMPI_Imrecv(internode->map->buffers.receive_buffer, internode->size,
                                                     MPI_BYTE, &message, &internode->receive));
    }
    return sluice_test_request(&internode->receive, status);
}

void sluice_internode_reply(sluice_internode_t *internode, int64_t size)
{
    int result = PMPI_Isend(internode->map->buffers.reply_buffer, (int)size, MPI_BYTE, internode->source,
                            TAG_REPLY, internode->map->comm, &internode->reply);
    sluice_record_mpi_result(&internode->status, result);
}

bool sluice_internode_is_idle(sluice_internode_t *internode)
{
    return internode->receive == MPI_REQUEST_NULL &&
           sluice_test_request(&internode->reply, &internode->status);
}
