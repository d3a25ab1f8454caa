/* Runs a collective read or write: takes each route that policy.c chooses. */
#pragma once

#include "ompi/transfer/access.h"

typedef struct sluice_collective_state {
    pthread_mutex_t mutex;   /* recursive; a file's two-phase calls share its buffers and communicators */
    bool has_aggregator_map; /* on all ranks, for a file without a planner */
} sluice_collective_state_t;

static inline void sluice_collective_init(sluice_file_t *file)
{
    *file->collective = (sluice_collective_state_t){.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
}

/* Collective, also for a rank that passes a failed `status`. Transfers the whole access. All ranks return the
 * same status, and none returns before all have transferred their data: programs rely on a collective read
 * seeing the collective write before it. */
sluice_status_t sluice_collective_run(sluice_access_t *access, sluice_status_t status);

/* The same for a split or nonblocking call, but it stops at the independent route. Unless `*is_complete`, the
 * remainder of the access is this rank's to transfer, and the status is local. */
sluice_status_t sluice_collective_aggregate(sluice_access_t *access, sluice_status_t status,
                                            bool *is_complete);

/* Collective. Ends a call after independent I/O. */
sluice_status_t sluice_collective_complete(const sluice_access_t *access, sluice_status_t status);

/* Collective. Returns false on all ranks after a failure; the caller then uses independent I/O. */
bool sluice_collective_ensure_aggregators(sluice_file_t *file);

/* Collective, with the file's mutex and aggregators. Writes a batch of each rank, which may be empty. Returns
 * false on all ranks if independent I/O is faster, or after a failure. `*pattern` is that of all ranks.
 */
bool sluice_collective_write_batch(sluice_file_t *file, const sluice_batch_t *batch, const char *call_name,
                                   sluice_access_pattern_t *pattern);
