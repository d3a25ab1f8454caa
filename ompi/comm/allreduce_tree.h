/* The message back end of allreduce.h: a reduce up a binomial tree to rank 0, and a broadcast down it. Unlike
 * MPI's, it can gather a payload, lets rank 0 act before the broadcast, and yields a prefix sum at no cost.
 * Each subtree has consecutive ranks, so with the usual placement few messages leave a node. */
#pragma once

#include "opal/reduction.h"
#include "opal/status.h"

#include <mpi.h>

typedef struct {
    int64_t encoded_status; /* reduced with max */
    sluice_reduction_t values;
} sluice_reduce_message_t;

typedef struct {
    int64_t prefix_sum; /* of sum[0], over the ranks below the receiver */
    sluice_reduce_message_t total;
} sluice_tree_message_t;

typedef struct {
    /* Set by the caller. The rest must be zero-initialized. */
    MPI_Comm comm;
    int tag;
    bool is_blocking;
    sluice_reduce_message_t total; /* combined in place */
    char *payload;                 /* optional; a message is appended to it, within the capacity */
    int payload_size, payload_capacity;

    int64_t prefix_sum;
    sluice_status_t error; /* of this rank's communication */

    enum { SLUICE_TREE_REDUCE, SLUICE_TREE_SEND_UP, SLUICE_TREE_RECEIVE_TOTAL, SLUICE_TREE_BROADCAST } state;
    int rank, rank_count, parent_rank;
    bool swaps_totals;             /* with parent_rank, which is then a peer */
    int level;                     /* the child at this level has the rank `rank + 2^level` */
    int64_t child_prefix_sums[31]; /* from this rank up to each child */
    bool is_posted;
    MPI_Request request, peer_receive;
    sluice_tree_message_t outgoing, incoming;
} sluice_tree_t;

/* Each makes progress, and returns whether its phase is complete on this rank. After the reduce, rank 0 of a
 * tree with a payload has the total and may change it. The allreduce includes the reduce. */
bool sluice_tree_reduce(sluice_tree_t *tree);
bool sluice_tree_allreduce(sluice_tree_t *tree);
