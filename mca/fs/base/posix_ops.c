/* The fs operations, with their POSIX defaults. */
#include "mca/fs/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

uint32_t sluice_fs_get_magic(const sluice_storage_t *storage)
{
    struct statfs info;
    return TEMP_FAILURE_RETRY(fstatfs(storage->fd, &info)) == 0 ? (uint32_t)info.f_type : 0;
}

/* On NFS, O_DIRECT needs no alignment (open(2)), and leaves no page for the client to write back. */
static bool should_use_direct_io(const sluice_query_t *query, bool is_writable)
{
    return query->magic == NFS_SUPER_MAGIC && is_writable && !sluice_fs_are_locks_requested();
}

/* With O_DIRECT, an NFS 4.1 client also declines a delegation, whose recall would delay the open on the next
 * node. The file may turn out to be on a file system that rejects the flag. */
static int open_path(const sluice_query_t *query, int flags)
{
    mode_t mode = (mode_t)query->hints->file_perm;
    if (should_use_direct_io(query, (flags & O_ACCMODE) != O_RDONLY)) {
        int fd = (int)TEMP_FAILURE_RETRY(open(query->path, flags | O_DIRECT, mode));
        if (fd >= 0 || errno != EINVAL)
            return fd;
    }
    return (int)TEMP_FAILURE_RETRY(open(query->path, flags, mode));
}

int sluice_fs_open(const sluice_query_t *query, int flags, sluice_storage_t *storage)
{
    storage->fd = open_path(query, flags);
    if (storage->fd < 0 && (errno == ENOENT || errno == ESTALE || errno == EACCES) &&
        sluice_fs_revalidate_path(query->path, query->magic))
        storage->fd = open_path(query, flags);
    return storage->fd < 0 ? -1 : 0;
}

void sluice_fs_describe(const sluice_query_t *query, sluice_storage_t *storage)
{
    sluice_traits_t *traits = &storage->traits;
    bool is_nfs = query->magic == NFS_SUPER_MAGIC;
    storage->fs->describe(query, storage);
    traits->has_posix_locks_only |= sluice_fs_has_posix_locks_only(query->magic);
    /* A component's own open may not have set the flag. This call makes no request to the server. */
    traits->uses_direct_io = should_use_direct_io(query, storage->is_writable) &&
                             TEMP_FAILURE_RETRY(fcntl(storage->fd, F_SETFL, O_DIRECT)) == 0;
    traits->needs_access_locks = (traits->needs_access_locks || is_nfs) && !traits->uses_direct_io;
}

sluice_status_t sluice_fs_remove(const sluice_fs_t *fs, const char *path, uint32_t magic)
{
    /* With a stale entry, the client would fail with ENOENT, or unlink in a renamed directory. */
    sluice_fs_revalidate_path(path, magic);
    if (fs->remove)
        return fs->remove(path);
    return TEMP_FAILURE_RETRY(unlink(path)) ? sluice_fail_errno("unlink failed") : SLUICE_OK;
}

sluice_status_t sluice_fs_get_size(const sluice_storage_t *storage, int64_t *size)
{
    if (SLUICE_FS_OVERRIDES(storage, get_size))
        return storage->fs->get_size(storage, size);
    struct statx info;
    int flags = AT_EMPTY_PATH | (storage->traits.has_incoherent_cache ? AT_STATX_FORCE_SYNC : 0);
    if (TEMP_FAILURE_RETRY(statx(storage->fd, "", flags, STATX_SIZE, &info)))
        return sluice_fail_errno("statx(STATX_SIZE) failed");
    *size = (int64_t)info.stx_size;
    return SLUICE_OK;
}

sluice_status_t sluice_fs_set_size(const sluice_storage_t *storage, int64_t size)
{
    if (SLUICE_FS_OVERRIDES(storage, set_size))
        return storage->fs->set_size(storage, size);
    if (TEMP_FAILURE_RETRY(ftruncate(storage->fd, size)))
        return sluice_fail_errno("ftruncate to %" PRId64 " bytes failed", size);
    return SLUICE_OK;
}

static sluice_status_t write_zeros(int fd, int64_t offset, int64_t end)
{
    static char zeros[SLUICE_MIB]; /* not const, so that it occupies no space in the library file */
    for (ssize_t count; offset < end; offset += count) {
        count = TEMP_FAILURE_RETRY(pwrite(fd, zeros, sluice_min(end - offset, sizeof zeros), offset));
        if (count == 0)
            errno = ENOSPC;
        if (count <= 0)
            return sluice_fail_errno("pwrite of zeros failed at offset %" PRId64, offset);
    }
    return SLUICE_OK;
}

/* Not posix_fallocate(): its fallback rewrites bytes below the size, where another open may be writing, and
 * leaves dirty pages that a caching client later writes over the data of other nodes. */
sluice_status_t sluice_fs_preallocate(const sluice_storage_t *storage, int64_t size)
{
    if (SLUICE_FS_OVERRIDES(storage, preallocate))
        return storage->fs->preallocate(storage, size);
    if (size == 0 || TEMP_FAILURE_RETRY(fallocate(storage->fd, 0, 0, size)) == 0)
        return SLUICE_OK;
    if (errno != EOPNOTSUPP && errno != ENOSYS)
        return sluice_fail_errno("fallocate of %" PRId64 " bytes failed", size);
    int64_t old_size = 0;
    SLUICE_TRY(sluice_fs_get_size(storage, &old_size));
    if (old_size >= size)
        return SLUICE_OK;
    /* The client may write back the last page whole, so its copy must not be stale. */
    if (storage->traits.has_incoherent_cache)
        sluice_fs_invalidate_client_cache(storage);
    sluice_status_t status = write_zeros(storage->fd, old_size, size);
    return sluice_keep_first_error(status, sluice_fs_sync(storage));
}
