/* A communicator context: the private communicator of one open file, and the state that is costly to create
 * for it. context_cache.c creates contexts, and keeps those of closed files for the next open. */
#pragma once

#include "opal/status.h"

#include <mpi.h>
#include <stdatomic.h>

/* Tags on a context's communicators. Two-phase I/O has its own for reductions, because it can run in MPI_Wait
 * while another thread is in a collective call. */
enum {
    SLUICE_TAG_ALLREDUCE = 1000,
    SLUICE_TAG_TWO_PHASE,
    SLUICE_TAG_RENDEZVOUS,
    SLUICE_TAG_COUNTER,
    SLUICE_TAG_FULL_BUFFER
};

/* State that a module of a higher layer owns, and that lasts as long as the context. */
typedef struct {
    void *data;
    int64_t size;
    void (*destroy)(void *data);
} sluice_attachment_t;

typedef struct sluice_comm {
    MPI_Comm mpi_comm;
    MPI_Comm node_comm; /* the ranks on this node; mpi_comm itself if that is all of them */
    int rank, rank_count, node_count;
    int64_t open_id;                 /* the same on all ranks, and new at each open */
    _Atomic int64_t *shared_counter; /* for sharedfp; nullptr without shared memory */
    bool is_oversubscribed;

    struct sluice_reduce_slot *reduce_slots; /* allreduce_shm.c; nullptr without shared memory */
    uint8_t reduce_count;                    /* modulo 256 */
    sluice_attachment_t aggregator_map, small_write_buffer, small_write_slots;
} sluice_comm_t;

/* Destroys the attachment's data, and stores `replacement`. */
static inline void sluice_attachment_replace(sluice_attachment_t *attachment, sluice_attachment_t replacement)
{
    if (attachment->data)
        attachment->destroy(attachment->data);
    *attachment = replacement;
}
