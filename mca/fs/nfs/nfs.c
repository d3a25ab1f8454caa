/* fs nfs. A client may write back a whole cached page over another node's bytes. Locking revalidates its
 * cache and unlocking flushes it (nfs(5)), so a writable file is accessed under locks, or with O_DIRECT. */
#include "mca/fs/fs.h"

#include <linux/magic.h>

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    return query->magic == NFS_SUPER_MAGIC || selection->is_user_requested ? nullptr
                                                                           : "the file is not on NFS";
}

/* Node-local locks still flush the cache, so accesses acquire them too. */
static bool has_node_local_locks(const sluice_storage_t *storage)
{
    sluice_mount_t mount;
    return sluice_mount_find(storage, &mount) &&
           (sluice_mount_has_option(&mount, "nolock") || sluice_mount_has_option(&mount, "local_lock=all") ||
            sluice_mount_has_option(&mount, "local_lock=posix"));
}

static void describe_storage(const sluice_query_t *query, sluice_storage_t *storage)
{
    storage->traits.lacks_global_locks = query->node_count > 1 && has_node_local_locks(storage);
    storage->traits.has_incoherent_cache = true;
    storage->traits.needs_access_locks = true;
}

static const sluice_fs_t nfs = {
    .base = {.abi = SLUICE_ABI, .name = "nfs", .priority = 20, .query = query_file},
    .describe = describe_storage,
};

SLUICE_COMPONENT(fs, nfs, nfs);
