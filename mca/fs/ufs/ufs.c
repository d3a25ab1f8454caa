/* fs ufs: any POSIX file system. One that is not known to be local or coherent is assumed to have an
 * incoherent cache on each node. */
#include "mca/fs/fs.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/xattr.h>

/* Older kernel headers lack CEPH_SUPER_MAGIC. ceph-fuse reports FUSE_SUPER_MAGIC instead. */
enum { CEPHFS_MAGIC = 0x00c36400, WEKAFS_MAGIC = 0x18031977 };

/* A client whose data is coherent may still cache attributes, as WekaFS and FUSE do. */
static sluice_status_t get_revalidated_size(const sluice_storage_t *storage, int64_t *size)
{
    return sluice_fs_get_size(&(sluice_storage_t){storage->fd, .traits.has_incoherent_cache = true}, size);
}

static void describe_storage(const sluice_query_t *query, sluice_storage_t *storage);

/* The operations for a file on a coherent file system, or on CephFS with LazyIO. The default flush is a
 * close(), at which CephFS writes nothing back. */
static const sluice_fs_t coherent_ufs = {
    .base = {.abi = SLUICE_ABI, .name = "ufs"},
    .describe = describe_storage,
    .get_size = get_revalidated_size,
    .flush_client_cache = sluice_fs_sync,
};

static int64_t parse_layout_field(const char *layout, const char *key)
{
    const char *field = strstr(layout, key);
    return field ? strtoll(field + strlen(key), nullptr, 10) : 0;
}

/* Returns the length of the file's contiguous pieces in one object, or 0 if it is unknown. The stripe count
 * is not reported: objects are hashed over all storage daemons, so it would only limit the aggregators. */
static int64_t get_ceph_stripe_size(int fd)
{
    char layout[1024] = ""; /* "stripe_unit=4194304 stripe_count=1 object_size=4194304 pool=data" */
    if (fgetxattr(fd, "ceph.file.layout", layout, sizeof layout - 1) < 0)
        return 0;
    bool is_striped = parse_layout_field(layout, "stripe_count=") > 1;
    int64_t size = parse_layout_field(layout, is_striped ? "stripe_unit=" : "object_size=");
    return size > 0 && size <= UINT32_MAX ? size : 0;
}

static void describe_storage(const sluice_query_t *query, sluice_storage_t *storage)
{
    sluice_traits_t *traits = &storage->traits;
    /* With several nodes, a file that is local here is exported to the others. */
    traits->is_local = sluice_fs_is_local_type(query->magic) && query->node_count == 1;
    traits->is_in_memory = query->magic == TMPFS_MAGIC || query->magic == RAMFS_MAGIC;
    bool is_coherent = query->magic == WEKAFS_MAGIC;
    if (query->magic == CEPHFS_MAGIC) {
        sluice_mount_t mount;
        traits->stripe_size = get_ceph_stripe_size(storage->fd);
        is_coherent = sluice_mount_find(storage, &mount) && !sluice_mount_has_option(&mount, "lazyio");
    } else if (!is_coherent && !traits->is_local) {
        is_coherent = sluice_fs_is_declared_coherent(storage, query->magic);
    }
    if (is_coherent || query->magic == CEPHFS_MAGIC)
        storage->fs = &coherent_ufs;
    traits->has_incoherent_cache = !traits->is_local && !is_coherent;
}

static const sluice_parameter_t parameters[] = {
    {"lock_algorithm", SLUICE_CHOICE, "0", &sluice_fs_lock_algorithm,
     "Locks around each access: 0 where fs nfs cannot use direct I/O, 1 never, "
     "2 always on the whole file, 3 always on the range. Atomic mode locks in any case"},
    {"coherent_types", SLUICE_TEXT, "", nullptr,
     "A list of mount types, such as fuse.daos, whose client caches are coherent and need no flush or "
     "invalidation"},
    {},
};

static const sluice_fs_t ufs = {
    .base = {.abi = SLUICE_ABI, .name = "ufs", .priority = 10, .parameters = parameters},
    .describe = describe_storage,
};

SLUICE_COMPONENT(fs, ufs, ufs);
