/* Cache coherence, on file systems with close-to-open consistency such as NFS: flushes and invalidates the
 * client cache. On other file systems, these functions do nothing. */
#pragma once

#include "ompi/storage/backend.h"

/* Makes this process's writes visible to other nodes. */
sluice_status_t sluice_flush_client_cache(sluice_backend_t *backend);

/* Makes the next read see what other nodes have flushed. The cost is deferred to that read. */
static inline void sluice_invalidate_client_cache(sluice_backend_t *backend)
{
    if (backend->storage.traits.has_incoherent_cache)
        backend->cache.generation++;
}

/* From now on, a read sees what others flushed before they signalled this process through MPI, and a write
 * requests a flush before the next such signal (ompi/host/intercept.h). */
void sluice_follow_communication(sluice_backend_t *backend);

/* Whether this rank has written through the cache since the previous call. */
static inline bool sluice_test_and_clear_written(sluice_backend_t *backend)
{
    return atomic_exchange(&backend->cache.written_since_collective, false);
}

/* Calls the fbtl, and revalidates the cache for a read. */
sluice_status_t sluice_transfer_through_cache(sluice_backend_t *backend, const sluice_batch_t *batch,
                                              int64_t *bytes_transferred);

/* Calls the fbtl, through the client cache if that needs managing. It takes no lock. */
static inline sluice_status_t
sluice_transfer_coherently(sluice_backend_t *backend, const sluice_batch_t *batch, int64_t *bytes_transferred)
{
    if (backend->storage.traits.has_incoherent_cache && !backend->storage.traits.uses_direct_io)
        return sluice_transfer_through_cache(backend, batch, bytes_transferred);
    return backend->fbtl->transfer(backend->fbtl_state, &backend->storage, batch, bytes_transferred);
}
