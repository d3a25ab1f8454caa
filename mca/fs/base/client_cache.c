/* Flushes and invalidates a client's cache of a file, on file systems with close-to-open consistency.
 *
 * Such a client flushes at every close(), which unlike fsync() need not wait for a disk. But close() also
 * releases the POSIX record locks that the caller's descriptor table holds on the file, and those belong to
 * the program. So a thread with a descriptor table of its own opens and closes the extra descriptors. */
#include "mca/fs/fs.h"
#include "opal/linux_abi.h"
#include "opal/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESULT_UNAVAILABLE = -1 };

typedef enum { CLOSE_DUPLICATE, REOPEN } operation_t;

static struct {
    pthread_mutex_t mutex; /* serializes requests */
    sem_t submitted, completed;
    enum { NOT_STARTED, RUNNING, UNSUPPORTED } state;
    operation_t operation;
    int fd;     /* in the program's descriptor table */
    int result; /* 0, the errno of close(), or RESULT_UNAVAILABLE if no descriptor could be opened */
} helper = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static int open_and_close(int pidfd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", helper.fd);
    int fd = helper.operation == REOPEN ? (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC))
                                        : (int)syscall(SYS_pidfd_getfd, pidfd, helper.fd, 0);
    if (fd < 0)
        return RESULT_UNAVAILABLE;
    if (close(fd) == 0)
        return 0;
    return errno == EINTR ? RESULT_UNAVAILABLE : errno;
}

/* Leaves the calling thread with an empty descriptor table of its own. */
static bool unshare_descriptor_table()
{
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0) /* Linux 5.9 */
        return true;
    DIR *descriptors = unshare(CLONE_FILES) == 0 ? opendir("/proc/thread-self/fd") : nullptr;
    if (!descriptors)
        return false;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, nullptr, 10);
        if (entry->d_name[0] != '.' && fd != dirfd(descriptors))
            close(fd);
    }
    closedir(descriptors);
    return true;
}

static void *serve_requests(void *)
{
    bool has_private_table = unshare_descriptor_table();
    int pidfd = has_private_table ? (int)syscall(SYS_pidfd_open, getpid(), 0) : -1;
    helper.state = has_private_table ? RUNNING : UNSUPPORTED;
    sem_post(&helper.completed);
    while (helper.state == RUNNING) {
        TEMP_FAILURE_RETRY(sem_wait(&helper.submitted));
        helper.result = open_and_close(pidfd);
        sem_post(&helper.completed);
    }
    return nullptr;
}

static int run_with_private_table(operation_t operation, const sluice_storage_t *storage)
{
    /* These file systems may identify a lock's owner by its process ID. */
    if (storage->traits.has_posix_locks_only)
        return RESULT_UNAVAILABLE;
    int result = RESULT_UNAVAILABLE;
    pthread_mutex_lock(&helper.mutex);
    if (helper.state == NOT_STARTED) {
        sem_init(&helper.submitted, 0, 0);
        sem_init(&helper.completed, 0, 0);
        if (sluice_thread_start(serve_requests) == 0)
            TEMP_FAILURE_RETRY(sem_wait(&helper.completed));
    }
    if (helper.state == RUNNING) {
        helper.operation = operation;
        helper.fd = storage->fd;
        sem_post(&helper.submitted);
        TEMP_FAILURE_RETRY(sem_wait(&helper.completed));
        result = helper.result;
    }
    pthread_mutex_unlock(&helper.mutex);
    return result;
}

sluice_status_t sluice_fs_sync(const sluice_storage_t *storage)
{
    if (SLUICE_FS_OVERRIDES(storage, sync))
        return storage->fs->sync(storage);
    /* EINVAL: a device such as /dev/null, with nothing to sync. */
    if (TEMP_FAILURE_RETRY(fsync(storage->fd)) && errno != EINVAL)
        return sluice_fail_errno("fsync failed");
    return SLUICE_OK;
}

sluice_status_t sluice_fs_flush_client_cache(const sluice_storage_t *storage)
{
    if (SLUICE_FS_OVERRIDES(storage, flush_client_cache))
        return storage->fs->flush_client_cache(storage);
    int result = run_with_private_table(CLOSE_DUPLICATE, storage);
    if (result == RESULT_UNAVAILABLE)
        return sluice_fs_sync(storage);
    errno = result;
    return result ? sluice_fail_errno("close reported a deferred write error") : SLUICE_OK;
}

void sluice_fs_drop_pages(const sluice_storage_t *storage)
{
    posix_fadvise(storage->fd, 0, 0, POSIX_FADV_DONTNEED);
}

void sluice_fs_invalidate_client_cache(const sluice_storage_t *storage)
{
    if (SLUICE_FS_OVERRIDES(storage, invalidate_client_cache)) {
        storage->fs->invalidate_client_cache(storage);
        return;
    }
    sluice_fs_drop_pages(storage);
    /* That skips pages that another process has locked. An open waits for them, where the file system
     * promises close-to-open consistency. Without one, fsync() waits for pages under writeback, and discards
     * the read buffer that BeeGFS keeps outside the page cache. */
    if (run_with_private_table(REOPEN, storage) == RESULT_UNAVAILABLE && fsync(storage->fd) == 0)
        sluice_fs_drop_pages(storage);
    /* The client caches the size too, and would end a read there. */
    struct statx info;
    statx(storage->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &info);
}
