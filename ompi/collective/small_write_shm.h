/* The shared-memory transport of small-write aggregation, for blocking calls on one node without a planner.
 * Each rank has a slot, which rank 0 reads between two reductions. */
#pragma once

#include "ompi/collective/policy.h"
#include "ompi/transfer/access.h"

typedef struct sluice_small_write_state {
    int64_t file_size; /* an estimate, to recognize appends */
    int backoff_count; /* upcoming contiguous collective writes that skip small-write aggregation */
} sluice_small_write_state_t;

void sluice_small_write_set_file_size(sluice_file_t *file, int64_t size);
void sluice_small_write_back_off(sluice_file_t *file);

/* Collective. Each rank posts its write to its slot, defers it, or writes it at once. One reduction then sets
 * the call's status and flags, and the range and bytes of the posted writes in its pattern. */
void sluice_summarize_on_node(sluice_collective_t *call, sluice_access_t *access);

/* Collective. Rank 0 writes what the ranks have posted. */
void sluice_small_write_shm(sluice_collective_t *call);
