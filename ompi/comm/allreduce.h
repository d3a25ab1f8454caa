/* The one allreduce, with sum, min, max and bitwise or (opal/reduction.h), over shared memory or messages.
 *
 * Every form is a barrier, combines `values` in place, and also reduces a status: all ranks return the one
 * that is latest in sluice_status_t. Only the lowest rank that contributed it keeps its error message. */
#pragma once

#include "ompi/comm/allreduce_tree.h"
#include "ompi/comm/context.h"

/* Also sets `*prefix_sum` to the total of sum[0] over the lower ranks. */
sluice_status_t sluice_allreduce_scan(sluice_comm_t *comm, sluice_status_t status, sluice_reduction_t *values,
                                      int64_t *prefix_sum);

static inline sluice_status_t sluice_allreduce(sluice_comm_t *comm, sluice_status_t status,
                                               sluice_reduction_t *values)
{
    return sluice_allreduce_scan(comm, status, values, &(int64_t){});
}

static inline sluice_status_t sluice_allreduce_status(sluice_comm_t *comm, sluice_status_t status)
{
    return sluice_allreduce(comm, status, &(sluice_reduction_t){});
}

/* Local. Fails with SLUICE_ERR_NOT_SAME unless the reduced `min` and `max` of a parameter are equal. */
sluice_status_t sluice_check_same(const sluice_comm_t *comm, int64_t min, int64_t max, const char *name);
/* Collective. Reduces `status`, and then checks that all ranks pass the same `value`. */
sluice_status_t sluice_allreduce_same(sluice_comm_t *comm, sluice_status_t status, int64_t value,
                                      const char *name);

/* ---- For two-phase I/O: always by messages, with SLUICE_TAG_TWO_PHASE ---- */

/* Bytes that rank 0 gathers, in rank order. `capacity` includes SLUICE_PAYLOAD_OVERHEAD. */
typedef struct sluice_reduce_payload {
    char *data;
    int size, capacity;
    /* Unless a rank has failed, rank 0 calls this before the broadcast. It may change `values`, and fail. */
    sluice_status_t (*on_root)(const struct sluice_reduce_payload *payload, sluice_reduction_t *values);
    void *argument;
} sluice_reduce_payload_t;

enum { SLUICE_PAYLOAD_OVERHEAD = sizeof(sluice_tree_message_t) };

/* Blocking. `payload` is nullptr on all ranks or on none. */
sluice_status_t sluice_allreduce_gather(const sluice_comm_t *comm, sluice_status_t status,
                                        sluice_reduction_t *values, sluice_reduce_payload_t *payload);

/* Nonblocking, on any communicator of the context. Call sluice_allreduce_test until it returns true, which
 * sets `*status` and `*values`. Every rank keeps its error message. */
typedef sluice_tree_t sluice_allreduce_request_t;
void sluice_allreduce_start(sluice_allreduce_request_t *request, MPI_Comm comm, sluice_status_t status,
                            const sluice_reduction_t *values);
bool sluice_allreduce_test(sluice_allreduce_request_t *request, sluice_status_t *status,
                           sluice_reduction_t *values);
