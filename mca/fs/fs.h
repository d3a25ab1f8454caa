/* The fs framework: recognizes a file system, opens files on it, and describes its behaviour. */
#pragma once

#include "mca/query.h"

/* Only `describe` is required. Any other operation that is nullptr gets the POSIX default. */
typedef struct sluice_fs {
    sluice_component_t base;

    /* Sets storage->fd as open(2) would with `flags`. One rank creates a file before the others open it.
     * Returns 0, or -1 with errno set: the caller may retry with other flags. If the descriptor is on another
     * type of file system than query->magic, the selection is repeated. */
    int (*open)(const sluice_query_t *query, int flags, sluice_storage_t *storage);
    /* Fills in storage->traits, which are zero-initialized. It may point storage->fs to other operations. */
    void (*describe)(const sluice_query_t *query, sluice_storage_t *storage);

    sluice_status_t (*remove)(const char *path);
    sluice_status_t (*get_size)(const sluice_storage_t *storage, int64_t *size);
    sluice_status_t (*set_size)(const sluice_storage_t *storage, int64_t size);
    sluice_status_t (*preallocate)(const sluice_storage_t *storage, int64_t size);
    sluice_status_t (*sync)(const sluice_storage_t *storage);

    /* Called only with has_incoherent_cache. The first sends this node's dirty data to the server. After the
     * second, reads see what other nodes have flushed. */
    sluice_status_t (*flush_client_cache)(const sluice_storage_t *storage);
    void (*invalidate_client_cache)(const sluice_storage_t *storage);

    /* Locks the user's data, in atomic mode and with needs_access_locks. It blocks, and must exclude all
     * nodes. `type` is F_RDLCK, F_WRLCK or F_UNLCK. A length of 0 extends to any end of the file. */
    sluice_status_t (*lock)(const sluice_storage_t *storage, int type, int64_t offset, int64_t length);

    /* Called only with has_target_locks, before a write at region->start. Lowers region->end, and replaces
     * the striping, if the traits do not describe the rest of the file. */
    void (*get_region)(const sluice_storage_t *storage, sluice_region_t *region);
} sluice_fs_t;

#define SLUICE_FS_OVERRIDES(storage, operation) ((storage)->fs && (storage)->fs->operation)

/* The default open. */
int sluice_fs_open(const sluice_query_t *query, int flags, sluice_storage_t *storage);
/* Calls storage->fs->describe, and adds the traits without which some file systems lose data. */
void sluice_fs_describe(const sluice_query_t *query, sluice_storage_t *storage);

/* These call the component's operation if it has one. An operation reaches its default by passing a copy of
 * `storage` whose `fs` is nullptr. */
sluice_status_t sluice_fs_remove(const sluice_fs_t *fs, const char *path, uint32_t magic);
sluice_status_t sluice_fs_get_size(const sluice_storage_t *storage, int64_t *size);
sluice_status_t sluice_fs_set_size(const sluice_storage_t *storage, int64_t size);
sluice_status_t sluice_fs_preallocate(const sluice_storage_t *storage, int64_t size);
sluice_status_t sluice_fs_sync(const sluice_storage_t *storage);
sluice_status_t sluice_fs_flush_client_cache(const sluice_storage_t *storage);
void sluice_fs_invalidate_client_cache(const sluice_storage_t *storage);

/* The statfs type; 0 if it is unknown. */
uint32_t sluice_fs_get_path_magic(const char *path);
uint32_t sluice_fs_get_magic(const sluice_storage_t *storage);
/* Evicts the file's clean pages from this node's page cache. */
void sluice_fs_drop_pages(const sluice_storage_t *storage);

/* True for the statfs types of disk and memory file systems, which only one kernel mounts. */
bool sluice_fs_is_local_type(uint32_t magic);
/* Makes an NFS client discard the cached entries of the parent directory of `path`, if that has changed. */
void sluice_fs_revalidate_parent(const char *path);
/* Discards stale positive and negative entries for each component of `path`. Returns false, and does nothing,
 * if file systems of type `magic` have none. */
bool sluice_fs_revalidate_path(const char *path, uint32_t magic);

/* A blocking fcntl lock, with the arguments of the `lock` operation. It would deadlock on a record lock of
 * the program, so acquire one this way only on a file that the program does not lock. */
sluice_status_t sluice_fs_lock(const sluice_storage_t *storage, int type, int64_t offset, int64_t length);

/* Sluice locks byte N of a user's file at SLUICE_PRIVATE_LOCK_OFFSET + N, above all data. Of the program's
 * record locks, only those with l_len 0 extend there, and their l_start distinguishes them from Sluice's. */
constexpr int64_t SLUICE_PRIVATE_LOCK_OFFSET = SLUICE_OFFSET_MAX + 1;
constexpr int64_t SLUICE_PRIVATE_LOCK_LENGTH = SLUICE_PRIVATE_LOCK_OFFSET / 2;

/* Which conflicting record locks of a program the caller proceeds under, without a lock of its own. */
typedef enum {
    SLUICE_BYPASS_OWN,            /* those of this process */
    SLUICE_BYPASS_OWN_SUFFICIENT, /* the same, but F_WRLCK under its F_RDLCK is an error */
    SLUICE_BYPASS_ANY,            /* those of any process */
    SLUICE_BYPASS_ANY_OR_HIDDEN,  /* also any lock that queries do not report for about a second */
} sluice_lock_bypass_t;

/* Waits for the lock, or for a conflict that `bypass` names. If it sets `*acquired`, the caller releases the
 * same range with sluice_fs_lock. */
sluice_status_t sluice_fs_acquire_lock(const sluice_storage_t *storage, int type, int64_t offset,
                                       int64_t length, sluice_lock_bypass_t bypass, bool *acquired);

/* Tests whether locks reach all ranks. Each rank begins a probe with the same `open_id`, which does not
 * block. The ranks sum `is_holder`, and then end the probe, also after a failure. A sum above 1 fails the
 * test. */
typedef struct {
    int64_t offset;
    bool acquired, is_holder;
} sluice_lock_probe_t;
sluice_status_t sluice_fs_begin_lock_probe(const sluice_storage_t *storage, int64_t open_id,
                                           sluice_lock_probe_t *probe);
sluice_status_t sluice_fs_end_lock_probe(const sluice_storage_t *storage, const sluice_lock_probe_t *probe);

/* The options and the type name of a mount. Finding it fails where /proc does not list it. */
typedef struct {
    char options[1984], type[64];
} sluice_mount_t;
bool sluice_mount_find(const sluice_storage_t *storage, sluice_mount_t *mount);
bool sluice_mount_has_option(const sluice_mount_t *mount, const char *option);

/* Sets the value of fs_ufs_coherent_types: names of mount types, separated by commas or spaces. */
void sluice_fs_set_coherent_types(const char *list, bool should_log);
/* Whether that list has the type of the file's mount. Never true on NFS. */
bool sluice_fs_is_declared_coherent(const sluice_storage_t *storage, uint32_t magic);

/* The statfs types that <linux/magic.h> lacks. */
enum { SLUICE_GPFS_MAGIC = 0x47504653, SLUICE_BEEGFS_MAGIC = 0x19830326, SLUICE_LUSTRE_MAGIC = 0x0bd00bd0 };

/* IBM's manual forbids F_OFD_SETLK, F_OFD_SETLKW and F_OFD_GETLK on GPFS. BeeGFS identifies the owner of any
 * record lock by its process ID. */
static inline bool sluice_fs_has_posix_locks_only(uint32_t magic)
{
    return magic == SLUICE_GPFS_MAGIC || magic == SLUICE_BEEGFS_MAGIC;
}

/* The value of fs_ufs_lock_algorithm. It holds for every fs component, not only for ufs. */
enum { SLUICE_LOCK_AUTOMATIC, SLUICE_LOCK_NEVER, SLUICE_LOCK_FILE, SLUICE_LOCK_RANGES };
extern int64_t sluice_fs_lock_algorithm;

static inline bool sluice_fs_are_locks_requested()
{
    return sluice_fs_lock_algorithm == SLUICE_LOCK_FILE || sluice_fs_lock_algorithm == SLUICE_LOCK_RANGES;
}
