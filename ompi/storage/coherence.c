#include "ompi/storage/coherence.h"

#include "ompi/host/intercept.h"
#include "opal/clock.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Writes that are this far apart get different timestamps, with and without fractions of a second. */
constexpr int64_t FINE_TIMESTAMP_NS = SLUICE_SECOND / 50;
constexpr int64_t COARSE_TIMESTAMP_NS = 2 * SLUICE_SECOND;

/* Another thread's flush may have taken over this thread's writes, and not have finished. */
sluice_status_t sluice_flush_client_cache(sluice_backend_t *backend)
{
    sluice_cache_state_t *cache = &backend->cache;
    if (!cache->needs_flush && cache->flush_count == 0)
        return SLUICE_OK;
    cache->flush_count++;
    cache->needs_flush = false;
    sluice_status_t status = sluice_fs_flush_client_cache(&backend->storage);
    cache->flush_count--;
    return status;
}

void sluice_follow_communication(sluice_backend_t *backend)
{
    if (!atomic_exchange(&backend->cache.follows_communication, true))
        backend->cache.validated_epoch = sluice_intercept_get_epoch();
}

/* A store to a window signals another rank without any call, so the flush cannot wait for one. */
static sluice_status_t record_write(sluice_backend_t *backend)
{
    sluice_cache_state_t *cache = &backend->cache;
    cache->needs_flush = true;
    cache->written_since_collective = true;
    if (!cache->follows_communication)
        return SLUICE_OK;
    sluice_intercept->pending |= SLUICE_PENDING_CLIENT_CACHE;
    return sluice_intercept->window_count > 0 ? sluice_flush_client_cache(backend) : SLUICE_OK;
}

/* Returns a hash of the attributes that the server has, or 0 unless any further write would change it. */
static int64_t get_stable_version(sluice_backend_t *backend)
{
    sluice_cache_state_t *cache = &backend->cache;
    struct statx info;
    int64_t now = sluice_get_time_ns();
    if (statx(backend->storage.fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
              STATX_SIZE | STATX_MTIME | STATX_CTIME, &info) != 0)
        return 0;
    int64_t attributes[] = {(int64_t)info.stx_size, info.stx_mtime.tv_sec, info.stx_mtime.tv_nsec,
                            info.stx_ctime.tv_sec, info.stx_ctime.tv_nsec};
    int64_t version = sluice_hash_bytes(attributes, sizeof attributes);
    if (version != cache->observed_version) {
        cache->observation_time = sluice_get_time_ns();
        cache->observed_version = version;
    }
    int64_t resolution = info.stx_ctime.tv_nsec ? FINE_TIMESTAMP_NS : COARSE_TIMESTAMP_NS;
    return now - cache->observation_time >= resolution ? version : 0;
}

/* An input file should not lose its cached pages at each message, so the server is asked whether it changed.
 */
static sluice_status_t revalidate_cache(sluice_backend_t *backend)
{
    sluice_cache_state_t *cache = &backend->cache;
    unsigned generation = cache->generation;
    unsigned epoch = cache->follows_communication ? sluice_intercept_get_epoch() : cache->validated_epoch;
    bool has_received = epoch != cache->validated_epoch;
    int64_t version = has_received && !backend->storage.is_writable ? get_stable_version(backend) : 0;
    if (generation != cache->validated_generation ||
        (has_received && (!version || version != cache->validated_version))) {
        SLUICE_TRY(sluice_flush_client_cache(backend)); /* the kernel drops no dirty page */
        sluice_fs_invalidate_client_cache(&backend->storage);
        cache->validated_generation = generation;
        cache->validated_version = version;
    }
    if (has_received)
        cache->validated_epoch = epoch;
    return SLUICE_OK;
}

sluice_status_t sluice_transfer_through_cache(sluice_backend_t *backend, const sluice_batch_t *batch,
                                              int64_t *bytes_transferred)
{
    sluice_cache_state_t *cache = &backend->cache;
    const sluice_storage_t *storage = &backend->storage;
    if (!batch->is_write)
        SLUICE_TRY(revalidate_cache(backend));
    sluice_status_t status = backend->fbtl->transfer(backend->fbtl_state, storage, batch, bytes_transferred);
    if (batch->is_write)
        return sluice_keep_first_error(status, record_write(backend));
    if (status || *bytes_transferred == batch->bytes || cache->is_size_fetched)
        return status;
    /* The client may have ended the read at a size that it cached before the open. */
    int64_t size, more_bytes;
    SLUICE_TRY(sluice_fs_get_size(storage, &size));
    cache->is_size_fetched = true;
    sluice_batch_t remainder = sluice_batch_skip(batch, *bytes_transferred);
    status = backend->fbtl->transfer(backend->fbtl_state, storage, &remainder, &more_bytes);
    *bytes_transferred += more_bytes;
    return status;
}
