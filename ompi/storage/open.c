#include "ompi/storage/open.h"

#include "ompi/config/select.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "opal/linux_abi.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#ifndef STATX_MNT_ID_UNIQUE
#define STATX_MNT_ID_UNIQUE 0x4000U /* Linux 6.8; the C library may be older than the kernel */
#endif

static sluice_status_t open_descriptor(sluice_storage_t *storage, const sluice_query_t *query, int amode,
                                       bool should_create)
{
    auto open_file = storage->fs->open ? storage->fs->open : sluice_fs_open;
    int flags = O_CLOEXEC | O_NOCTTY | (should_create ? O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0) : 0);
    storage->is_writable = !(amode & MPI_MODE_RDONLY);
    storage->is_readable = true; /* a mapping needs a readable descriptor, even to write */
    int result = open_file(query, flags | (storage->is_writable ? O_RDWR : O_RDONLY), storage);
    if (result != 0 && errno == EEXIST && !(flags & O_EXCL)) /* a race with a creator on another node */
        result = open_file(query, flags | (storage->is_writable ? O_RDWR : O_RDONLY), storage);
    if (result != 0 && errno == EACCES && amode & MPI_MODE_WRONLY) {
        storage->is_readable = false;
        result = open_file(query, flags | O_WRONLY, storage);
    }
    return result ? sluice_fail_errno("cannot open") : SLUICE_OK;
}

static sluice_status_t read_attributes(sluice_backend_t *backend, uint32_t magic, int amode)
{
    struct statx info;
    /* Only appending needs the server's current size. */
    int flags = AT_EMPTY_PATH | (amode & MPI_MODE_APPEND ? AT_STATX_FORCE_SYNC : AT_STATX_DONT_SYNC);
    unsigned mask = STATX_TYPE | STATX_MODE | STATX_SIZE | STATX_INO | STATX_NLINK | STATX_MNT_ID_UNIQUE;
    if (TEMP_FAILURE_RETRY(statx(backend->storage.fd, "", flags, mask, &info)))
        return sluice_fail_errno("statx() failed");
    if (S_ISDIR(info.stx_mode))
        return sluice_fail(SLUICE_ERR_BAD_FILE, "cannot open: it is a directory");
    bool is_regular = S_ISREG(info.stx_mode);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (backend->storage.is_writable && is_regular)
        getrlimit(RLIMIT_FSIZE, &limit);
    backend->size_limit = limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur : INT64_MAX;
    backend->permissions = info.stx_mode & ALLPERMS;
    backend->mount_id = info.stx_mask & STATX_MNT_ID_UNIQUE ? sluice_get_mount_id(&info) : 0;
    backend->storage.size_at_open = (int64_t)info.stx_size;
    uint64_t inode = is_regular ? info.stx_ino : makedev(info.stx_rdev_major, info.stx_rdev_minor);
    backend->id = (sluice_file_id_t){makedev(info.stx_dev_major, info.stx_dev_minor), inode, magic,
                                     info.stx_nlink, is_regular};
    return SLUICE_OK;
}

/* Opens the file with the fs component for query->magic. */
static sluice_status_t open_with_fs(sluice_backend_t *backend, const sluice_query_t *query, int amode,
                                    bool is_root)
{
    sluice_storage_t *storage = &backend->storage;
    storage->hints = query->hints;
    storage->traits = (sluice_traits_t){};
    SLUICE_TRY(sluice_select_fs(query, is_root, &storage->fs));
    /* With a stale positive entry, an NFS client would open a file that another node has renamed since. The
     * other ranks detect that by comparing their file with the root's. */
    if (is_root && query->magic == NFS_SUPER_MAGIC)
        sluice_fs_revalidate_parent(query->path);
    SLUICE_TRY(open_descriptor(storage, query, amode, is_root && amode & MPI_MODE_CREATE));
    SLUICE_TRY(read_attributes(backend, query->magic, amode));
    if (backend->id.is_regular)
        sluice_fs_describe(query, storage);
    bool needs_locks = storage->traits.needs_access_locks && sluice_fs_lock_algorithm != SLUICE_LOCK_NEVER;
    backend->locks_each_access = storage->is_writable && (needs_locks || sluice_fs_are_locks_requested());
    return SLUICE_OK;
}

/* A mount keeps its type, so only a new mount takes a system call. */
static bool has_magic(const sluice_backend_t *backend, uint32_t magic)
{
    static _Atomic uint64_t last_verified;
    uint64_t key = backend->mount_id << 32 | magic;
    if (backend->mount_id && key == last_verified)
        return true;
    sluice_mount_t mount; /* on NFS, fstatfs() is a request to the server */
    bool is_listed = magic == NFS_SUPER_MAGIC && sluice_mount_find(&backend->storage, &mount) &&
                     (strcmp(mount.type, "nfs") == 0 || strcmp(mount.type, "nfs4") == 0);
    if (!is_listed && sluice_fs_get_magic(&backend->storage) != magic)
        return false;
    last_verified = key;
    return true;
}

/* On a remote file system, statfs() by path costs as much as the open. So a rank that creates nothing assumes
 * that a file in the same directory as its previous one has the same type, and verifies that afterwards. */
static sluice_status_t detect_fs_and_open(sluice_backend_t *backend, sluice_query_t *query, const char *path,
                                          int amode, bool is_root)
{
    static _Atomic uint64_t previous_file; /* a hash of its directory, above its statfs type */
    const char *slash = strrchr(path, '/');
    uint64_t directory_hash = (uint32_t)sluice_hash_bytes(path, slash ? slash - path : 0),
             previous = previous_file;
    if (is_root && amode & MPI_MODE_CREATE) {
        SLUICE_TRY(sluice_check_component_lists(query));
    } else if (previous >> 32 == directory_hash && (query->magic = (uint32_t)previous)) {
        const sluice_fs_t *prefix_fs = backend->storage.fs;
        SLUICE_TRY(open_with_fs(backend, query, amode, is_root));
        if (has_magic(backend, query->magic))
            return SLUICE_OK;
        SLUICE_TRY(sluice_backend_close(backend));
        backend->storage.fs = prefix_fs;
    }
    query->magic = sluice_fs_get_path_magic(query->path);
    previous_file = directory_hash << 32 | query->magic;
    return open_with_fs(backend, query, amode, is_root);
}

sluice_status_t sluice_backend_open(sluice_backend_t *backend, sluice_query_t *query, const char *path,
                                    int amode, bool is_root)
{
    const sluice_component_entry_t *entry;
    SLUICE_TRY(detect_fs_and_open(backend, query, path, amode, is_root));
    query->storage = backend->storage;
    SLUICE_TRY(sluice_select(SLUICE_FBTL, query, is_root, &entry));
    const sluice_fbtl_t *fbtl = (const sluice_fbtl_t *)entry->component;
    if (fbtl->state_size > 0 && !(backend->fbtl_state = calloc(1, fbtl->state_size)))
        return sluice_fail_memory();
    backend->fbtl = fbtl;
    if (fbtl->start)
        fbtl->start(backend->fbtl_state, &backend->storage);
    query->has_fast_noncontiguous = fbtl->has_fast_noncontiguous;
    return SLUICE_OK;
}

bool sluice_backend_relax_permissions(const sluice_backend_t *backend, const char *path)
{
    enum { REQUIRED = S_IRUSR | S_IWUSR };
    /* Only its creator can have opened a file in a way that the permissions forbid. */
    return (backend->permissions & REQUIRED) != REQUIRED &&
           faccessat(AT_FDCWD, path, W_OK | (backend->storage.is_readable ? R_OK : 0), AT_EACCESS) != 0 &&
           fchmod(backend->storage.fd, backend->permissions | REQUIRED) == 0;
}

sluice_status_t sluice_backend_restore_permissions(const sluice_backend_t *backend)
{
    if (fchmod(backend->storage.fd, backend->permissions) != 0)
        return sluice_fail_errno("cannot set the permissions to %04o", backend->permissions);
    return SLUICE_OK;
}

void sluice_backend_release_fbtl(sluice_backend_t *backend)
{
    if (backend->fbtl && backend->fbtl->release)
        backend->fbtl->release(backend->fbtl_state, &backend->storage);
}

sluice_status_t sluice_backend_close(sluice_backend_t *backend)
{
    sluice_storage_t *storage = &backend->storage;
    sluice_backend_release_fbtl(backend);
    free(backend->fbtl_state);
    backend->fbtl = nullptr;
    backend->fbtl_state = nullptr;
    sluice_status_t status = SLUICE_OK;
    /* An NFS client attributes to its own writes the changes that others make while it has the file open for
     * writing, and would keep its stale pages across the next open. Only clean pages can be dropped. */
    if (storage->fd >= 0 && storage->is_writable && storage->traits.has_incoherent_cache) {
        status = sluice_flush_client_cache(backend);
        sluice_fs_drop_pages(storage);
    }
    /* Linux closes the descriptor even when it is interrupted. */
    if (sluice_close_descriptors(backend) != 0 && errno != EINTR)
        return sluice_keep_first_error(status, sluice_fail_errno("close() reported a deferred write error"));
    return status;
}
