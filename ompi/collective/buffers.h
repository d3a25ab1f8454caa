/* The memory of two-phase I/O. For a cb_buffer_size of B bytes, a node's send buffers take B/2 together, and
 * each of an aggregator's two collective buffers B/4. Pages that a rank does not use are never touched. */
#pragma once

#include "opal/common.h"

#include <mpi.h>

/* One rank's part of its node's shared memory. */
typedef struct {
    int64_t map_rank;
    int64_t size;
    alignas(16) char packets[]; /* in the order of their aggregators */
} sluice_send_buffer_t;

typedef struct {
    int64_t cb_buffer_size; /* 0 until all ranks have their buffers */
    int64_t send_size, collective_size, receive_size;
    char *send_buffers; /* shared, unless the ranks are isolated */
    char *memory;       /* private; it holds all of the following */
    int64_t memory_size;
    char *collective_buffers[2];
    uint64_t *coverage[2]; /* a bit for each byte of a collective buffer; clear between calls */
    char *receive_buffer, *reply_buffer;
    MPI_Request *requests;   /* two for each possible aggregator */
    int64_t *packet_offsets; /* these three have an entry for each rank of the node */
    MPI_Aint *displacements;
    int *lengths;
} sluice_buffers_t;

/* Local. Leaves `memory` nullptr on failure. `send_buffers` is allocated only with `is_isolated`. */
void sluice_buffers_allocate(sluice_buffers_t *buffers, int64_t cb_buffer_size, int max_local_size,
                             int max_aggregators, bool is_isolated);
void sluice_buffers_free(sluice_buffers_t *buffers);

static inline sluice_send_buffer_t *sluice_get_send_buffer(const sluice_buffers_t *buffers, int local_rank)
{
    return (sluice_send_buffer_t *)(buffers->send_buffers + local_rank * buffers->send_size);
}
