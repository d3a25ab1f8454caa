/* Independent I/O: one rank transfers its own access. It makes no MPI call, unless a conversion function
 * does. */
#pragma once

#include "ompi/transfer/access.h"

/* Transfers the remainder of the access. */
sluice_status_t sluice_transfer_independent(sluice_access_t *access);

/* The same, in the caller's thread. A profile separates the I/O of a collective call from its waiting. */
SLUICE_INLINE sluice_status_t sluice_transfer_timed(sluice_access_t *access)
{
    sluice_record_t *record = access->peer_count ? access->file->record : nullptr;
    return SLUICE_TIMED(record, SLUICE_OP_INDEPENDENT_IO, access->bytes, sluice_transfer_independent(access));
}

/* Transfers about `limit` bytes of the remainder. Not for atomic mode. */
sluice_status_t sluice_transfer_slice(sluice_access_t *access, int64_t limit);

/* Ends this rank's part of a collective write between nodes: flushes and invalidates the client cache, so
 * that each rank then sees all of the write. Does nothing for any other access. Returns the first failure. */
sluice_status_t sluice_flush_collective_write(const sluice_access_t *access, sluice_status_t status);
