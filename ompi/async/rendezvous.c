#include "ompi/async/rendezvous.h"

#include "ompi/async/tuning.h"
#include "ompi/comm/allreduce.h"

typedef enum { READY, PROPOSE, ACCEPT, LEAVE, COMMIT, ABORT, KIND_COUNT } kind_t;

static int64_t encode_message(int64_t call_number, kind_t kind)
{
    return call_number * KIND_COUNT + kind;
}

/* The receiver may be computing, so the send must not block. */
static void send_message(sluice_rendezvous_t *rendezvous, int rank, int64_t message)
{
    int64_t *payload = &rendezvous->payloads[message % KIND_COUNT];
    *payload = message;
    if (PMPI_Isend(payload, 1, MPI_INT64_T, rank, rendezvous->tag, rendezvous->comm->mpi_comm,
                   &rendezvous->sends[rendezvous->send_count]) != MPI_SUCCESS)
        return;
    rendezvous->send_count++;
    rendezvous->message_balance++;
}

static int count_children(const sluice_rendezvous_t *rendezvous)
{
    int level = 0, rank = rendezvous->comm->rank;
    while (!(rank >> level & 1) && INT64_C(1) << level < rendezvous->comm->rank_count - rank)
        level++;
    return level;
}

static void send_to_children(sluice_rendezvous_t *rendezvous, int64_t message)
{
    for (int level = count_children(rendezvous) - 1; level >= 0; level--)
        send_message(rendezvous, rendezvous->comm->rank + (1 << level), message);
}

static void send_to_parent(sluice_rendezvous_t *rendezvous, int64_t message)
{
    if (rendezvous->comm->rank > 0)
        send_message(rendezvous, rendezvous->comm->rank & (rendezvous->comm->rank - 1), message);
}

/* Receives all that have arrived. Returns the number of children whose latest message is `expected`. */
static int receive_messages(sluice_rendezvous_t *rendezvous, int64_t expected)
{
    MPI_Status envelope;
    int has_arrived, match_count = 0;
    while (PMPI_Iprobe(MPI_ANY_SOURCE, rendezvous->tag, rendezvous->comm->mpi_comm, &has_arrived,
                       &envelope) == MPI_SUCCESS &&
           has_arrived) {
        int distance = envelope.MPI_SOURCE - rendezvous->comm->rank;
        PMPI_Recv(distance < 0 ? &rendezvous->parent_message
                               : &rendezvous->child_messages[__builtin_ctz(distance)],
                  1, MPI_INT64_T, envelope.MPI_SOURCE, rendezvous->tag, rendezvous->comm->mpi_comm,
                  MPI_STATUS_IGNORE);
        rendezvous->message_balance--;
    }
    for (int level = count_children(rendezvous) - 1; level >= 0; level--)
        match_count += rendezvous->child_messages[level] == expected;
    return match_count;
}

static bool test_sends(sluice_rendezvous_t *rendezvous)
{
    int are_complete = false;
    PMPI_Testall(rendezvous->send_count, rendezvous->sends, &are_complete, MPI_STATUSES_IGNORE);
    if (are_complete)
        rendezvous->send_count = 0;
    return are_complete;
}

/* Returns false if the task ends first. */
static bool wait_for_proposal(sluice_rendezvous_t *rendezvous, int64_t call_number, sluice_task_t *task)
{
    int64_t ready = encode_message(call_number, READY), proposal = encode_message(call_number, PROPOSE);
    for (; receive_messages(rendezvous, ready) < count_children(rendezvous); sluice_worker_sleep(task))
        if (!sluice_task_is_pending(task))
            return false;
    send_to_parent(rendezvous, ready);
    for (; rendezvous->comm->rank > 0 && rendezvous->parent_message != proposal;
         receive_messages(rendezvous, ready)) {
        if (!sluice_task_is_pending(task)) {
            send_to_parent(rendezvous, encode_message(call_number, LEAVE));
            return false;
        }
        sluice_worker_sleep(task);
    }
    return true;
}

/* Returns whether all children accept. One that has left may be computing with LEAVE still unsent. */
static bool propose_to_children(sluice_rendezvous_t *rendezvous, int64_t call_number, sluice_task_t *task)
{
    int64_t deadline = sluice_get_time_ns() + SLUICE_RENDEZVOUS_TIMEOUT;
    send_to_children(rendezvous, encode_message(call_number, PROPOSE));
    while (receive_messages(rendezvous, encode_message(call_number, READY)) > 0 &&
           (sluice_task_is_pending(task) || sluice_get_time_ns() < deadline))
        sluice_worker_sleep(task);
    return receive_messages(rendezvous, encode_message(call_number, ACCEPT)) == count_children(rendezvous);
}

bool sluice_rendezvous_run(sluice_rendezvous_t *rendezvous, int64_t call_number, sluice_task_t *task)
{
    if (!test_sends(rendezvous) || !wait_for_proposal(rendezvous, call_number, task))
        return false;
    bool is_committed = propose_to_children(rendezvous, call_number, task);
    send_to_parent(rendezvous, encode_message(call_number, is_committed ? ACCEPT : LEAVE));
    if (is_committed && rendezvous->comm->rank > 0) {
        for (; rendezvous->parent_message == encode_message(call_number, PROPOSE); sluice_worker_sleep(task))
            receive_messages(rendezvous, 0);
        is_committed = rendezvous->parent_message == encode_message(call_number, COMMIT);
    }
    send_to_children(rendezvous, encode_message(call_number, is_committed ? COMMIT : ABORT));
    return is_committed;
}

void sluice_rendezvous_drain(sluice_rendezvous_t *rendezvous)
{
    for (bool is_drained = rendezvous->call_count == 0; !is_drained;) {
        receive_messages(rendezvous, 0);
        sluice_reduction_t all = {.flags = !test_sends(rendezvous), .sum = {rendezvous->message_balance}};
        is_drained = sluice_allreduce(rendezvous->comm, SLUICE_OK, &all) || (all.sum[0] == 0 && !all.flags);
    }
}
