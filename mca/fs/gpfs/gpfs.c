/* fs gpfs (IBM Storage Scale). Nodes are coherent through tokens on whole blocks, so file domains that are
 * aligned to blocks never contend for one. */
#include "mca/fs/fs.h"

#include <fcntl.h>
#include <sys/stat.h>

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    return query->magic == SLUICE_GPFS_MAGIC || selection->is_user_requested ? nullptr
                                                                             : "the file is not on GPFS";
}

static void describe_storage(const sluice_query_t *query, sluice_storage_t *storage)
{
    if (query->magic != SLUICE_GPFS_MAGIC) {
        storage->traits.has_incoherent_cache = true;
        return;
    }
    /* GPFS has blocks of 64 KiB to 16 MiB, and 4 MiB by default. */
    struct statx info;
    int64_t size =
        statx(storage->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &info) == 0 ? info.stx_blksize : 0;
    storage->traits.stripe_size = size >= 64 * SLUICE_KIB && size <= 16 * SLUICE_MIB ? size : 4 * SLUICE_MIB;
}

static const sluice_fs_t gpfs = {
    .base = {.abi = SLUICE_ABI, .name = "gpfs", .priority = 20, .query = query_file},
    .describe = describe_storage,
};

SLUICE_COMPONENT(fs, gpfs, gpfs);
