#include "ompi/storage/transfer.h"

#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "ompi/storage/sieve.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

sluice_status_t sluice_backend_check_size_limit(const sluice_backend_t *backend, int64_t size)
{
    struct rlimit limit;
    if (size <= backend->size_limit || getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)size <= limit.rlim_cur)
        return SLUICE_OK;
    return sluice_fail(SLUICE_ERR_IO,
                       "File too large: size %" PRId64 " exceeds RLIMIT_FSIZE (ulimit -f), %" PRId64, size,
                       (int64_t)limit.rlim_cur);
}

sluice_status_t sluice_backend_transfer(sluice_backend_t *backend, const sluice_batch_t *batch,
                                        bool is_locked, int64_t *bytes_transferred)
{
    *bytes_transferred = 0;
    if (batch->bytes == 0)
        return SLUICE_OK;
    if (backend->size_limit < INT64_MAX && batch->is_write)
        SLUICE_TRY(sluice_backend_check_size_limit(
            backend, sluice_stream_get_offset(&batch->file, batch->bytes + batch->bytes_after - 1) + 1));
    /* With write sieving, a write takes locks of its own, unless the user has chosen the algorithm. */
    bool uses_sieving = backend->sieving.is_enabled && batch->is_write;
    if (backend->locks_each_access && !is_locked && (!uses_sieving || sluice_fs_are_locks_requested())) {
        SLUICE_TRY(sluice_lock_range(backend, SLUICE_LOCK_FOR_ACCESS, batch->is_write,
                                     sluice_batch_get_range(batch)));
        return sluice_unlock_range(backend, sluice_backend_transfer(backend, batch, true, bytes_transferred));
    }
    if (uses_sieving)
        return sluice_sieve_write(backend, batch, is_locked, bytes_transferred);
    return sluice_transfer_coherently(backend, batch, bytes_transferred);
}

bool sluice_backend_has_free_space(const sluice_backend_t *backend, int64_t bytes)
{
    struct statvfs info;
    return fstatvfs(backend->storage.fd, &info) != 0 || info.f_blocks == 0 ||
           info.f_bavail * info.f_frsize >= (uint64_t)bytes;
}

bool sluice_backend_prefers_aggregation(const sluice_backend_t *backend, const sluice_batch_t *batch)
{
    return backend->fbtl->prefers_aggregation && sluice_batch_get_end(batch) <= backend->size_limit &&
           backend->fbtl->prefers_aggregation(backend->fbtl_state, &backend->storage, batch);
}
