/* Byte-range locks that neither deadlock on the program's own record locks nor modify them. */
#include "mca/fs/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t sluice_fs_lock_algorithm;

/* The polling interval doubles: a short wait has low latency, and a long one sends few requests. */
enum { MIN_BACKOFF_MICROSECONDS = 20, MAX_BACKOFF_MICROSECONDS = 4000 };

/* An NFS 3 server may not report a shared lock, and BeeGFS reports none of another node. */
enum { MAX_HIDDEN_CONFLICTS = 256 };

/* The l_pid of a lock that fdinfo lists for this process. No fcntl() query returns it. */
enum { LISTED_LOCK_PID = INT32_MIN };

static struct flock make_request(int type, int64_t offset, int64_t length)
{
    return (struct flock){.l_type = (short)type, .l_whence = SEEK_SET, .l_start = offset, .l_len = length};
}

static bool call_fcntl(int fd, int command, struct flock *request)
{
    return TEMP_FAILURE_RETRY(fcntl(fd, command, request)) == 0;
}

static sluice_status_t fail_lock()
{
    bool is_unsupported = errno == ENOSYS || errno == EOPNOTSUPP;
    sluice_status_t status =
        sluice_fail_errno("fcntl lock failed (is the file system mounted without locks?)");
    return is_unsupported ? SLUICE_ERR_UNSUPPORTED_OPERATION : status;
}

sluice_status_t sluice_fs_lock(const sluice_storage_t *storage, int type, int64_t offset, int64_t length)
{
    struct flock request = make_request(type, offset, length);
    int command = storage->traits.has_posix_locks_only ? F_SETLKW : F_OFD_SETLKW;
    return call_fcntl(storage->fd, command, &request) ? SLUICE_OK : fail_lock();
}

/* Returns a lock that conflicts with an exclusive lock on the range of `request`, or one of type F_UNLCK. If
 * the query fails, the result is a copy of `request`. */
static struct flock find_lock(int fd, int command, struct flock request)
{
    request = make_request(F_WRLCK, request.l_start, request.l_len);
    call_fcntl(fd, command, &request);
    return request;
}

static bool is_program_lock(struct flock lock)
{
    return lock.l_type != F_UNLCK && lock.l_start < SLUICE_PRIVATE_LOCK_OFFSET;
}

static bool is_same_inode(int fd, int other_fd)
{
    struct statx info, other_info;
    int flags = AT_EMPTY_PATH | AT_STATX_DONT_SYNC;
    /* Most other descriptors are sockets, which then cost one system call. */
    return statx(other_fd, "", flags, STATX_TYPE | STATX_INO, &other_info) == 0 &&
           !S_ISSOCK(other_info.stx_mode) && statx(fd, "", flags, STATX_INO, &info) == 0 &&
           info.stx_ino == other_info.stx_ino && info.stx_dev_major == other_info.stx_dev_major &&
           info.stx_dev_minor == other_info.stx_dev_minor;
}

/* A lock is invisible only to its owner's query: `command` on `owner_fd`. The queries alternate, so that
 * another process's lock that is released or retaken meanwhile does not look the same. */
static bool is_owned_through(int fd, struct flock lock, int owner_fd, int command)
{
    enum { ROUND_COUNT = 3 };
    for (int round = 0; round < ROUND_COUNT; round++)
        if (find_lock(owner_fd, command, lock).l_type != F_UNLCK ||
            !is_program_lock(find_lock(fd, F_OFD_GETLK, lock)))
            return false;
    return true;
}

/* Returns the program's first record lock in `range` that was set through `fd`, or one of type F_UNLCK. The
 * kernel lists them in lines such as "lock: 1: OFDLCK ADVISORY  WRITE -1 00:2e:12 0 EOF". */
static struct flock find_listed_lock(int fd, struct flock range)
{
    char path[48], line[256], class[16], type[16], first[24], last[24];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    FILE *stream = fopen(path, "re");
    struct flock lock = {.l_type = F_UNLCK};
    while (stream && lock.l_type == F_UNLCK && fgets(line, sizeof line, stream)) {
        if (sscanf(line, "lock: %*s %15s %*s %15s %*s %*s %23s %23s", class, type, first, last) != 4 ||
            (strcmp(class, "POSIX") != 0 && strcmp(class, "OFDLCK") != 0))
            continue;
        bool is_unbounded = strcmp(last, "EOF") == 0;
        int64_t start = strtoll(first, nullptr, 10),
                end = is_unbounded ? INT64_MAX : strtoll(last, nullptr, 10);
        if (start < SLUICE_PRIVATE_LOCK_OFFSET && end >= range.l_start &&
            (range.l_len == 0 || start - range.l_start < range.l_len))
            lock = make_request(strcmp(type, "WRITE") == 0 ? F_WRLCK : F_RDLCK, start,
                                is_unbounded ? 0 : end - start + 1);
    }
    if (stream)
        fclose(stream);
    return lock;
}

/* Returns the next entry of /proc/self/fd that is another descriptor of the file of `fd`, or -1. */
static int find_next_descriptor(DIR *descriptors, int fd)
{
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int other_fd = entry->d_name[0] == '.' ? fd : (int)strtol(entry->d_name, nullptr, 10);
        if (other_fd != fd && is_same_inode(fd, other_fd))
            return other_fd;
    }
    return -1;
}

/* Returns a record lock of this process in `range`, with l_pid LISTED_LOCK_PID, or one of type F_UNLCK. It
 * does not use F_OFD_GETLK, which IBM's manual forbids on GPFS. */
static struct flock find_own_lock(int fd, struct flock range)
{
    struct flock lock = {.l_type = F_UNLCK};
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return lock;
    for (int other_fd; lock.l_type == F_UNLCK && (other_fd = find_next_descriptor(descriptors, fd)) >= 0;)
        lock = find_listed_lock(other_fd, range);
    closedir(descriptors);
    lock.l_pid = LISTED_LOCK_PID;
    return lock;
}

static bool is_own_ofd_lock(int fd, struct flock lock)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return false;
    bool is_own = false;
    for (int other_fd; !is_own && (other_fd = find_next_descriptor(descriptors, fd)) >= 0;) {
        /* An NFS 3 server reports a lock to its owner too, so a query alone cannot identify it. */
        struct flock listed = find_listed_lock(other_fd, lock);
        is_own =
            (listed.l_type == lock.l_type && listed.l_start == lock.l_start && listed.l_len == lock.l_len) ||
            is_owned_through(fd, lock, other_fd, F_OFD_GETLK);
    }
    closedir(descriptors);
    return is_own;
}

/* l_pid is unreliable: a process on another node may have the same ID, FUSE reports -1 for a POSIX lock, and
 * NFS 3 reports the process ID for an OFD lock. */
static bool is_own_lock(const sluice_storage_t *storage, struct flock lock)
{
    if (storage->traits.has_posix_locks_only)
        return lock.l_pid == LISTED_LOCK_PID;
    int fd = storage->fd;
    pid_t pid = getpid();
    if (lock.l_pid > 0 && lock.l_pid != pid)
        return false;
    bool is_own_posix_lock = lock.l_pid == pid ? find_lock(fd, F_GETLK, lock).l_pid != pid
                                               : is_owned_through(fd, lock, fd, F_GETLK);
    return is_own_posix_lock || is_own_ofd_lock(fd, lock);
}

/* Does not block. Unless it sets `*acquired`, `*conflict` is a lock on the range, or has the type F_UNLCK. */
static sluice_status_t try_lock(const sluice_storage_t *storage, struct flock request, bool *acquired,
                                struct flock *conflict)
{
    bool is_posix = storage->traits.has_posix_locks_only;
    *acquired = false;
    /* A POSIX lock would not conflict with the program's, but replace a part of it. */
    if (is_posix) {
        *conflict = find_own_lock(storage->fd, request);
        if (conflict->l_type != F_UNLCK)
            return SLUICE_OK;
    }
    *acquired = call_fcntl(storage->fd, is_posix ? F_SETLK : F_OFD_SETLK, &request);
    if (*acquired)
        return SLUICE_OK;
    *conflict = request;
    if ((errno != EAGAIN && errno != EACCES) ||
        !call_fcntl(storage->fd, is_posix ? F_GETLK : F_OFD_GETLK, conflict))
        return fail_lock();
    return SLUICE_OK;
}

/* This polls: a thread in F_OFD_SETLKW would not detect a lock that the program acquires meanwhile. */
sluice_status_t sluice_fs_acquire_lock(const sluice_storage_t *storage, int type, int64_t offset,
                                       int64_t length, sluice_lock_bypass_t bypass, bool *acquired)
{
    struct flock conflict;
    bool bypasses_any = bypass == SLUICE_BYPASS_ANY || bypass == SLUICE_BYPASS_ANY_OR_HIDDEN;
    int64_t hidden_count = 0;
    for (int64_t delay = MIN_BACKOFF_MICROSECONDS;; delay = sluice_min(2 * delay, MAX_BACKOFF_MICROSECONDS)) {
        SLUICE_TRY(try_lock(storage, make_request(type, offset, length), acquired, &conflict));
        if (*acquired)
            return SLUICE_OK;
        if (is_program_lock(conflict) && (bypasses_any || is_own_lock(storage, conflict)))
            break;
        hidden_count = conflict.l_type == F_UNLCK ? hidden_count + 1 : 0;
        if (bypass == SLUICE_BYPASS_ANY_OR_HIDDEN && hidden_count == MAX_HIDDEN_CONFLICTS)
            break;
        usleep(delay);
    }
    if (bypass == SLUICE_BYPASS_OWN_SUFFICIENT && type == F_WRLCK && conflict.l_type == F_RDLCK)
        return sluice_fail(SLUICE_ERR_FILE_IN_USE,
                           "cannot lock the file for an atomic write across nodes: this process holds an "
                           "F_RDLCK record lock with l_len 0 on it");
    return SLUICE_OK;
}

sluice_status_t sluice_fs_begin_lock_probe(const sluice_storage_t *storage, int64_t open_id,
                                           sluice_lock_probe_t *probe)
{
    struct flock conflict;
    int64_t offset = SLUICE_PRIVATE_LOCK_OFFSET + SLUICE_PRIVATE_LOCK_LENGTH + (uint32_t)open_id;
    *probe = (sluice_lock_probe_t){.offset = offset};
    SLUICE_TRY(try_lock(storage, make_request(F_WRLCK, probe->offset, 1), &probe->acquired, &conflict));
    /* The program's exclusive lock substitutes for the probe's. Its shared lock proves nothing. */
    probe->is_holder = probe->acquired;
    if (!probe->acquired && is_program_lock(conflict))
        probe->is_holder = conflict.l_type == F_RDLCK || is_own_lock(storage, conflict);
    return SLUICE_OK;
}

sluice_status_t sluice_fs_end_lock_probe(const sluice_storage_t *storage, const sluice_lock_probe_t *probe)
{
    return probe->acquired ? sluice_fs_lock(storage, F_UNLCK, probe->offset, 1) : SLUICE_OK;
}
