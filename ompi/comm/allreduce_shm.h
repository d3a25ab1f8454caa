/* The shared-memory back end of allreduce.h, for the ranks of one node. */
#pragma once

#include "ompi/comm/context.h"
#include "opal/reduction.h"

/* The bytes of zeroed, cache-line aligned shared memory that comm->reduce_slots needs. */
int64_t sluice_shm_allreduce_get_size(int rank_count);

/* Combines `values`, and `encoded_status` with max, in place. Returns the exclusive prefix of sum[0]. */
int64_t sluice_shm_allreduce(sluice_comm_t *comm, int64_t *encoded_status, sluice_reduction_t *values);
