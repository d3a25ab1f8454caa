#include "ompi/comm/allreduce_tree.h"

#include "ompi/host/mpi_error.h"

enum { MESSAGE_SIZE = sizeof(sluice_tree_message_t) };

static void combine_incoming(sluice_tree_t *tree)
{
    tree->total.encoded_status = sluice_max(tree->total.encoded_status, tree->incoming.total.encoded_status);
    sluice_reduction_combine(&tree->total.values, &tree->incoming.total.values);
}

static bool test_request(sluice_tree_t *tree, MPI_Status *envelope)
{
    int is_complete = true;
    if (tree->is_posted)
        sluice_record_mpi_result(&tree->error, tree->is_blocking
                                                   ? PMPI_Wait(&tree->request, envelope)
                                                   : PMPI_Test(&tree->request, &is_complete, envelope));
    tree->is_posted = !is_complete;
    return is_complete;
}

static char *get_message_buffer(sluice_tree_t *tree, sluice_tree_message_t *without_payload)
{
    return tree->payload ? tree->payload + tree->payload_size : (char *)without_payload;
}

static bool post_receive(sluice_tree_t *tree, int peer, MPI_Request *request)
{
    int capacity = tree->payload ? tree->payload_capacity - tree->payload_size : MESSAGE_SIZE;
    *request = MPI_REQUEST_NULL;
    return sluice_record_mpi_result(&tree->error,
                                    PMPI_Irecv(get_message_buffer(tree, &tree->incoming), capacity, MPI_BYTE,
                                               peer, tree->tag, tree->comm, request));
}

/* This and receive_message are called until they return true. */
static bool send_message(sluice_tree_t *tree, int peer, int64_t prefix_sum, int payload_size)
{
    if (!tree->is_posted) {
        sluice_tree_message_t message = {prefix_sum, tree->total};
        message.total.encoded_status = sluice_max(tree->total.encoded_status, (int64_t)tree->error << 32);
        char *end = memcpy(get_message_buffer(tree, &tree->outgoing), &message, MESSAGE_SIZE);
        int result = PMPI_Isend(end - payload_size, payload_size + MESSAGE_SIZE, MPI_BYTE, peer, tree->tag,
                                tree->comm, &tree->request);
        tree->is_posted = sluice_record_mpi_result(&tree->error, result);
    }
    return test_request(tree, MPI_STATUS_IGNORE);
}

static bool receive_message(sluice_tree_t *tree, int peer)
{
    MPI_Status envelope;
    if (!tree->is_posted)
        tree->is_posted = post_receive(tree, peer, &tree->request);
    if (!test_request(tree, &envelope))
        return false;
    if (tree->payload && !tree->error) {
        int size;
        PMPI_Get_count(&envelope, MPI_BYTE, &size);
        tree->payload_size += size - MESSAGE_SIZE;
        memcpy(&tree->incoming, tree->payload + tree->payload_size, MESSAGE_SIZE);
    }
    return true;
}

/* Without a payload, rank 0 and its last child swap their totals, which saves one message latency. */
static void find_parent(sluice_tree_t *tree)
{
    PMPI_Comm_rank(tree->comm, &tree->rank);
    PMPI_Comm_size(tree->comm, &tree->rank_count);
    int rank = tree->rank,
        last_child = tree->rank_count > 1 ? 1 << (31 - __builtin_clz(tree->rank_count - 1)) : 0;
    tree->swaps_totals = !tree->payload && last_child > 0 && rank % last_child == 0;
    tree->parent_rank = tree->swaps_totals ? rank ^ last_child : rank > 0 ? rank & (rank - 1) : MPI_PROC_NULL;
}

static bool has_child(const sluice_tree_t *tree)
{
    int64_t child = tree->rank + (INT64_C(1) << tree->level);
    return !(tree->rank >> tree->level & 1) && child < tree->rank_count && child != tree->parent_rank;
}

bool sluice_tree_reduce(sluice_tree_t *tree)
{
    if (tree->state == SLUICE_TREE_REDUCE) {
        find_parent(tree);
        for (; has_child(tree); tree->level++) {
            if (!receive_message(tree, tree->rank + (1 << tree->level)))
                return false;
            tree->child_prefix_sums[tree->level] = tree->total.values.sum[0];
            combine_incoming(tree);
        }
        /* Both peers send, and a send may wait for its receive. */
        if (tree->swaps_totals)
            post_receive(tree, tree->parent_rank, &tree->peer_receive);
        tree->state = tree->parent_rank == MPI_PROC_NULL ? SLUICE_TREE_BROADCAST : SLUICE_TREE_SEND_UP;
    }
    if (tree->state == SLUICE_TREE_SEND_UP) {
        if (!send_message(tree, tree->parent_rank, 0, tree->payload_size))
            return false;
        tree->request = tree->peer_receive;
        tree->is_posted = tree->swaps_totals;
        tree->state = SLUICE_TREE_RECEIVE_TOTAL;
    }
    return true;
}

bool sluice_tree_allreduce(sluice_tree_t *tree)
{
    if (!sluice_tree_reduce(tree))
        return false;
    if (tree->state == SLUICE_TREE_RECEIVE_TOTAL) {
        if (!receive_message(tree, tree->parent_rank))
            return false;
        if (tree->swaps_totals) {
            tree->prefix_sum = tree->rank > 0 ? tree->incoming.total.values.sum[0] : 0;
            combine_incoming(tree);
        } else {
            tree->prefix_sum = tree->incoming.prefix_sum;
            tree->total = tree->incoming.total;
        }
        tree->state = SLUICE_TREE_BROADCAST;
    }
    for (; tree->level > 0; tree->level--) {
        uint64_t prefix_sum = (uint64_t)tree->prefix_sum + (uint64_t)tree->child_prefix_sums[tree->level - 1];
        if (!send_message(tree, tree->rank + (1 << (tree->level - 1)), (int64_t)prefix_sum, 0))
            return false;
    }
    return true;
}
