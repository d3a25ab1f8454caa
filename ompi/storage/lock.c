/* An access takes up to three locks, in this order:
 * 1. The inode's mutex, because file locks do not exclude threads, nor POSIX ones two opens in a process.
 * 2. In atomic mode on one node, the range in the node lock: a memfd that the ranks share only to lock it.
 *    The program has no locks there, so it excludes the ranks whatever they hold on the file.
 * 3. The range in the file, which excludes other nodes and other opens. */
#include "ompi/storage/lock.h"

#include "ompi/comm/allreduce.h"
#include "ompi/storage/coherence.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The backends that hold their inode's mutex. */
static sluice_backend_t *holders;
static pthread_mutex_t holders_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t holder_removed = PTHREAD_COND_INITIALIZER;

static const sluice_backend_t *find_holder(const sluice_file_id_t *id)
{
    const sluice_backend_t *holder = holders;
    while (holder && (holder->id.device != id->device || holder->id.inode != id->inode))
        holder = holder->locks.next_holder;
    return holder;
}

/* Returns false if the calling thread holds the mutex already. */
static bool lock_inode(sluice_backend_t *backend)
{
    const sluice_backend_t *holder;
    pthread_mutex_lock(&holders_mutex);
    while ((holder = find_holder(&backend->id)) && !pthread_equal(holder->locks.owner, pthread_self()))
        pthread_cond_wait(&holder_removed, &holders_mutex);
    if (!holder) {
        backend->locks.owner = pthread_self();
        backend->locks.next_holder = holders;
        holders = backend;
    }
    pthread_mutex_unlock(&holders_mutex);
    return !holder;
}

static void unlock_inode(const sluice_backend_t *backend)
{
    pthread_mutex_lock(&holders_mutex);
    sluice_backend_t **link = &holders;
    while (*link != backend)
        link = &(*link)->locks.next_holder;
    *link = backend->locks.next_holder;
    pthread_cond_broadcast(&holder_removed);
    pthread_mutex_unlock(&holders_mutex);
}

static sluice_range_t get_private_range(sluice_range_t range)
{
    if (range.start == range.end)
        range = (sluice_range_t){0, SLUICE_PRIVATE_LOCK_LENGTH};
    return (sluice_range_t){SLUICE_PRIVATE_LOCK_OFFSET +
                                sluice_min(range.start, SLUICE_PRIVATE_LOCK_LENGTH - 1),
                            SLUICE_PRIVATE_LOCK_OFFSET + sluice_min(range.end, SLUICE_PRIVATE_LOCK_LENGTH)};
}

static sluice_status_t set_node_lock(const sluice_lock_state_t *locks, int type)
{
    if (locks->node_fd < 0)
        return SLUICE_OK;
    return sluice_fs_lock(&(sluice_storage_t){.fd = locks->node_fd}, type, locks->offset, locks->length);
}

/* Releases whatever sluice_lock_range has acquired. */
static sluice_status_t release_locks(sluice_backend_t *backend)
{
    const sluice_lock_state_t *locks = &backend->locks;
    auto lock = backend->storage.fs->lock ? backend->storage.fs->lock : sluice_fs_lock;
    sluice_status_t status =
        locks->holds_file_lock ? lock(&backend->storage, F_UNLCK, locks->offset, locks->length) : SLUICE_OK;
    status = sluice_keep_first_error(status, set_node_lock(locks, F_UNLCK));
    unlock_inode(backend);
    return status;
}

sluice_status_t sluice_lock_range(sluice_backend_t *backend, sluice_lock_purpose_t purpose, bool is_write,
                                  sluice_range_t range)
{
    sluice_lock_state_t *locks = &backend->locks;
    const sluice_storage_t *storage = &backend->storage;
    if (!lock_inode(backend))
        return sluice_fail(SLUICE_ERR_OTHER,
                           "a conversion function cannot use the file that it converts for, in atomic mode");
    if (sluice_fs_lock_algorithm == SLUICE_LOCK_FILE)
        range = (sluice_range_t){0, 0};
    /* A user who requests locks gets them on the data, where other programs have theirs. So does a component.
     */
    bool is_private = purpose == SLUICE_LOCK_FOR_ATOMICITY || !sluice_fs_are_locks_requested();
    /* With write sieving, an access waits for another process's record lock: if that were released during an
     * unlocked write, a read-modify-write could acquire the range. */
    sluice_lock_bypass_t bypass =
        is_private && !backend->sieving.is_enabled ? SLUICE_BYPASS_ANY : SLUICE_BYPASS_OWN;
    if (purpose == SLUICE_LOCK_FOR_SIEVING)
        bypass = SLUICE_BYPASS_ANY_OR_HIDDEN;
    if (purpose == SLUICE_LOCK_FOR_ATOMICITY)
        bypass = locks->atomic_bypass;
    if (is_private && !storage->fs->lock)
        range = get_private_range(range);
    int type = is_write ? F_WRLCK : F_RDLCK;
    locks->offset = range.start;
    locks->length = sluice_range_get_length(range);
    locks->holds_file_lock = false;
    sluice_status_t status = set_node_lock(locks, type);
    if (!status && storage->fs->lock)
        locks->holds_file_lock = !(status = storage->fs->lock(storage, type, locks->offset, locks->length));
    else if (!status)
        status = sluice_fs_acquire_lock(storage, type, locks->offset, locks->length, bypass,
                                        &locks->holds_file_lock);
    if (status)
        return sluice_keep_first_error(status, release_locks(backend));
    sluice_invalidate_client_cache(backend);
    return SLUICE_OK;
}

sluice_status_t sluice_unlock_range(sluice_backend_t *backend, sluice_status_t status)
{
    status = sluice_keep_first_error(status, sluice_flush_client_cache(backend));
    return sluice_keep_first_error(status, release_locks(backend));
}

enum { HOLDER_COUNT, ACQUIRED_COUNT }; /* the sums of a probe */

static sluice_status_t probe_locks(sluice_comm_t *comm, const sluice_storage_t *storage,
                                   sluice_reduction_t *all)
{
    sluice_lock_probe_t probe;
    sluice_status_t status = sluice_fs_begin_lock_probe(storage, comm->open_id, &probe);
    *all = (sluice_reduction_t){.sum = {probe.is_holder, probe.acquired}};
    status = sluice_allreduce(comm, status, all);
    sluice_status_t unlock_status = sluice_fs_end_lock_probe(storage, &probe);
    return status ? status : sluice_allreduce_status(comm, unlock_status);
}

sluice_status_t sluice_count_lock_holders(sluice_comm_t *comm, const sluice_storage_t *storage,
                                          int64_t *holder_count)
{
    sluice_reduction_t all;
    sluice_status_t status = probe_locks(comm, storage, &all);
    *holder_count = all.sum[HOLDER_COUNT];
    return status;
}

bool sluice_are_locks_usable(sluice_comm_t *comm, const sluice_storage_t *storage)
{
    sluice_reduction_t all;
    if (storage->fs->lock)
        return true;
    if (probe_locks(comm, storage, &all) == SLUICE_OK)
        return all.sum[HOLDER_COUNT] == 1 && all.sum[ACQUIRED_COUNT] == 1;
    sluice_error_clear();
    return false;
}

static void close_node_lock(sluice_lock_state_t *locks)
{
    if (locks->node_fd >= 0)
        close(locks->node_fd);
    locks->node_fd = -1;
}

/* Collective. Leaves `node_fd` open on all ranks or on none: they may be in different PID namespaces. */
static void open_node_lock(sluice_comm_t *comm, sluice_lock_state_t *locks)
{
    enum { PID, FD, DEVICE, INODE };
    sluice_reduction_t root = {};
    struct stat info;
    if (comm->rank == 0 && (locks->node_fd = memfd_create("sluice-lock", MFD_CLOEXEC)) >= 0 &&
        fstat(locks->node_fd, &info) == 0)
        root = (sluice_reduction_t){
            .max = {getpid(), locks->node_fd, (int64_t)info.st_dev, (int64_t)info.st_ino}};
    sluice_status_t status = sluice_allreduce(comm, SLUICE_OK, &root);

    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, root.max[PID], root.max[FD]);
    if (comm->rank > 0 && stat(path, &info) == 0 && (int64_t)info.st_dev == root.max[DEVICE] &&
        (int64_t)info.st_ino == root.max[INODE])
        locks->node_fd = open(path, O_RDWR | O_CLOEXEC);
    /* The probe fails with EBADF on a rank that has no descriptor. */
    int64_t holder_count = 0;
    if (status || sluice_count_lock_holders(comm, &(sluice_storage_t){.fd = locks->node_fd}, &holder_count) ||
        holder_count != 1) {
        sluice_error_clear();
        close_node_lock(locks);
    }
}

sluice_status_t sluice_prepare_atomic_locks(sluice_comm_t *comm, sluice_backend_t *backend)
{
    sluice_lock_state_t *locks = &backend->locks;
    if (backend->storage.fs->lock)
        return SLUICE_OK;
    if (comm->node_count == 1 && comm->rank_count > 1 && locks->node_fd < 0)
        open_node_lock(comm, locks);
    bool has_node_lock = locks->node_fd >= 0;
    locks->atomic_bypass = has_node_lock           ? SLUICE_BYPASS_ANY
                           : comm->rank_count == 1 ? SLUICE_BYPASS_OWN
                                                   : SLUICE_BYPASS_OWN_SUFFICIENT;
    int64_t holder_count;
    SLUICE_TRY(sluice_count_lock_holders(comm, &backend->storage, &holder_count));
    /* A device such as /dev/null has no data to protect. */
    if (holder_count <= 1 || has_node_lock || !backend->id.is_regular)
        return SLUICE_OK;
    if (comm->rank > 0)
        return SLUICE_ERR_UNSUPPORTED_OPERATION;
    return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                       "atomic mode needs fcntl locks that reach all ranks, but %" PRId64
                       " ranks held a lock on the same byte: the mount's locks are node-local, or the "
                       "program holds an F_RDLCK lock with l_len 0",
                       holder_count);
}

int sluice_close_descriptors(sluice_backend_t *backend)
{
    close_node_lock(&backend->locks);
    int fd = backend->storage.fd;
    if (fd < 0)
        return 0;
    backend->storage.fd = -1;
    /* close() releases the POSIX lock that another thread holds through another handle. */
    bool is_locked = backend->storage.traits.has_posix_locks_only && lock_inode(backend);
    int result = close(fd), saved_errno = errno;
    if (is_locked)
        unlock_inode(backend);
    errno = saved_errno;
    return result;
}
