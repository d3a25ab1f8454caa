/* Data sieving for writes: a read-modify-write over the holes, under an exclusive lock. While it is enabled,
 * every other write of the open takes a shared lock. A writer that takes no lock could lose data, so the user
 * must request it, or rule out other opens with MPI_MODE_UNIQUE_OPEN. */
#pragma once

#include "ompi/comm/context.h"
#include "ompi/storage/backend.h"

/* This rank's input to sluice_sieve_configure. `has_holes` describes its view. */
bool sluice_sieve_is_requested(const sluice_backend_t *backend, int amode, bool has_holes);

/* Collective, after a reduction of `is_requested` that no write of any rank is concurrent with. Sieving stays
 * disabled unless all ranks can read and lock the file. */
sluice_status_t sluice_sieve_configure(sluice_comm_t *comm, sluice_backend_t *backend, bool is_requested);

/* While this is set, no other process or thread writes this process's ranges, so they need no lock. */
static inline void sluice_sieve_set_exclusive(sluice_backend_t *backend, bool is_exclusive)
{
    backend->sieving.is_exclusive = is_exclusive && !backend->locks_each_access;
}

/* Writes a non-empty batch while sieving is enabled. With `is_locked`, the caller has locked its range. */
sluice_status_t sluice_sieve_write(sluice_backend_t *backend, const sluice_batch_t *batch, bool is_locked,
                                   int64_t *bytes_transferred);
