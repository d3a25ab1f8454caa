/* Finds out whether all ranks are blocked in MPI_Wait for the same nonblocking collective call. Only then can
 * they aggregate its data without depending on a rank that computes. Write-behind uses it for full buffers.
 *
 * It is a two-phase commit over a binomial tree. READY goes up, and binds nobody: a rank leaves when its own
 * I/O is done. PROPOSE comes down from ranks that will stay until they have sent the decision. ACCEPT goes up
 * and binds its sender, which then depends only on responsive ranks. COMMIT or ABORT comes down. A parent
 * sends only to children that are READY, and so receiving: a decision could otherwise stay in its send queue
 * while it computes. */
#pragma once

#include "ompi/comm/context.h"
#include "opal/worker.h"

typedef struct sluice_rendezvous {
    sluice_comm_t *comm;
    int tag;
    _Atomic int64_t call_count; /* nonblocking collective calls so far: the same on all ranks */
    int64_t message_balance;    /* sent, less received */
    int64_t parent_message;     /* the latest */
    int64_t child_messages[31]; /* the latest from the child whose rank is 2^index higher */
    int64_t payloads[8];        /* of the sends, one for each kind of message */
    int send_count;
    MPI_Request sends[64]; /* two for each child, and two for the parent */
} sluice_rendezvous_t;

/* The state must be zero-initialized. */
static inline void sluice_rendezvous_init(sluice_rendezvous_t *rendezvous, sluice_comm_t *comm, int tag)
{
    rendezvous->comm = comm;
    rendezvous->tag = tag;
}

/* Returns the positive number of a new nonblocking collective call. */
static inline int64_t sluice_rendezvous_count_call(sluice_rendezvous_t *rendezvous)
{
    return ++rendezvous->call_count;
}

/* Returns true on all ranks, or on none. A rank uses each `call_number` once, and gives up once `task` is no
 * longer pending. It is not thread-safe. */
bool sluice_rendezvous_run(sluice_rendezvous_t *rendezvous, int64_t call_number, sluice_task_t *task);

/* Collective. Receives the messages that no rank has waited for. */
void sluice_rendezvous_drain(sluice_rendezvous_t *rendezvous);
