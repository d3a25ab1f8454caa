#undef _FORTIFY_SOURCE
#include "test/filesystems/mock.h"
#include "mca/fs/fs.h"
#include "test/filesystems/mock_lustre.h"
#include "test/support/interpose.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

EXPORT struct mock mock;

static int mock_fd = -1; /* the most recent descriptor of MOCK_FILE */
static bool is_direct;
static struct flock held_lock = {.l_type = F_UNLCK};

static bool is_mock_fd(int fd)
{
    return mock.mount.magic && fd == mock_fd;
}

static int fail_with_errno(int error)
{
    errno = error;
    return -1;
}

static int override_statfs(int result, struct statfs *stat_buffer)
{
    if (result == 0 && mock.mount.magic) {
        mock.statfs_count++;
        stat_buffer->f_type = mock.mount.magic;
        stat_buffer->f_bsize = mock.mount.block_size;
    }
    return result;
}

EXPORT int statfs(const char *path, struct statfs *stat_buffer)
{
    return override_statfs(REAL(statfs)(path, stat_buffer), stat_buffer);
}

EXPORT int fstatfs(int fd, struct statfs *stat_buffer)
{
    return override_statfs(REAL(fstatfs)(fd, stat_buffer), stat_buffer);
}

EXPORT int statx(int fd, const char *path, int flags, unsigned mask, struct statx *stat_buffer)
{
    if (flags & AT_STATX_FORCE_SYNC) {
        mock.revalidation_count += is_mock_fd(fd);
        mock.parent_revalidation_count += strcmp(path, ".") == 0;
        mock.mount.has_negative_dentry &= strcmp(path, ".") != 0;
    }
    int result = REAL(statx)(fd, path, flags, mask, stat_buffer);
    if (mock.mount.magic) {
        stat_buffer->stx_mask &= STATX_BASIC_STATS; /* omit the real mount's ID */
        stat_buffer->stx_blksize = mock.mount.block_size;
        stat_buffer->stx_ino += mock.mount.inode_offset;
    }
    return result;
}

EXPORT int stat(const char *path, struct stat *info)
{
    int result = REAL(stat)(path, info);
    info->st_ino += result == 0 ? mock.mount.inode_offset : 0;
    return result;
}

EXPORT int fallocate(int fd, int mode, off_t offset, off_t length)
{
    return mock.mount.lacks_fallocate ? fail_with_errno(EOPNOTSUPP)
                                      : REAL(fallocate)(fd, mode, offset, length);
}

EXPORT int fsync(int fd)
{
    mock.sync_count += is_mock_fd(fd);
    return REAL(fsync)(fd);
}

EXPORT int posix_fadvise(int fd, off_t offset, off_t length, int advice)
{
    mock.drop_count += is_mock_fd(fd) && advice == POSIX_FADV_DONTNEED;
    return REAL(posix_fadvise)(fd, offset, length, advice);
}

/* The file system is mounted twice, with one device number and different options. */
EXPORT FILE *fopen(const char *path, const char *mode)
{
    static char table[512];
    struct statx stat_buffer;
    if (!mock.mount.options || strcmp(path, "/proc/self/mountinfo") != 0 ||
        REAL(statx)(AT_FDCWD, ".", 0, STATX_MNT_ID, &stat_buffer) != 0)
        return REAL(fopen)(path, mode);
    int size = snprintf(table, sizeof table,
                        "%llu9 1 %u:%u / /other rw - lustre other rw,flock\n"
                        "%llu 1 %u:%u / /a\\040b rw,relatime shared:1 - %s server:/fs %s\n",
                        stat_buffer.stx_mnt_id, stat_buffer.stx_dev_major, stat_buffer.stx_dev_minor,
                        stat_buffer.stx_mnt_id, stat_buffer.stx_dev_major, stat_buffer.stx_dev_minor,
                        mock.mount.type ? mock.mount.type : "mock", mock.mount.options);
    return fmemopen(table, size, "r");
}

EXPORT int open(const char *path, int flags, ...)
{
    enum { DELAY_CREATE = O_NOCTTY | O_ASYNC };
    mode_t mode = GET_MODE_ARGUMENT(flags);
    bool has_direct_flag = flags & O_DIRECT;
    if (mock.mount.magic == NFS)
        flags &= ~O_DIRECT;
    if (!mock.mount.magic || strcmp(path, MOCK_FILE) != 0)
        return REAL(open)(path, flags, mode);
    if (mock.mount.has_negative_dentry && !(flags & O_CREAT))
        return fail_with_errno(ENOENT);
    int fd = REAL(open)(path, flags, mode);
    if (fd < 0)
        return fd;
    mock.create_count += (flags & O_CREAT) != 0;
    if (mock.mount.magic == LUSTRE && (flags & O_ACCMODE) != O_RDONLY &&
        (flags & DELAY_CREATE) != DELAY_CREATE)
        mock_inherit_layout(&mock);
    is_direct = mock.is_opened_direct = has_direct_flag;
    return mock_fd = fd;
}

static bool is_lustre_directory(int fd)
{
    struct stat info;
    return mock.mount.magic == LUSTRE && fstat(fd, &info) == 0 && S_ISDIR(info.st_mode);
}

EXPORT int ioctl(int fd, unsigned long command, ...)
{
    void *argument = GET_VARIADIC_ARGUMENT(void *);
    if (command == _IOR('f', 168, long) && is_lustre_directory(fd)) { /* a regular file lacks it */
        *(int *)argument = *(int *)argument ? 1 : OST_COUNT;
        return 0;
    }
    if (!is_mock_fd(fd) || command != _IOW('f', 154, long))
        return REAL(ioctl)(fd, command, argument);
    int error = mock_set_layout(&mock, argument);
    return error ? fail_with_errno(error) : 0;
}

EXPORT ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    if (is_mock_fd(fd) && mock.mount.ceph_layout && strcmp(name, "ceph.file.layout") == 0) {
        size_t length = strlen(mock.mount.ceph_layout);
        if (length > size)
            return fail_with_errno(ERANGE);
        memcpy(value, mock.mount.ceph_layout, length); /* NOLINT(bugprone-not-null-terminated-result) */
        return (ssize_t)length;
    }
    bool is_directory = is_lustre_directory(fd);
    if (!(is_directory || is_mock_fd(fd)) || strcmp(name, "lustre.lov") != 0)
        return REAL(fgetxattr)(fd, name, value, size);
    uint8_t bytes[LOV_BUFFER_SIZE] = {};
    size_t length = is_directory ? mock_encode_layout(mock.mount.directory_layout, bytes)
                                 : mock_encode_file_layout(fd, bytes);
    if (length == 0 || length > size)
        return fail_with_errno(length ? ERANGE : ENODATA);
    memcpy(value, bytes, length);
    return (ssize_t)length;
}

EXPORT int fcntl(int fd, int command, ...)
{
    struct flock *lock = GET_VARIADIC_ARGUMENT(struct flock *);
    bool is_posix_lock = command == F_SETLK || command == F_SETLKW;
    bool is_ofd_lock = command == F_OFD_SETLK || command == F_OFD_SETLKW;
    bool is_query = command == F_GETLK || command == F_OFD_GETLK;
    mock.ofd_call_count += is_ofd_lock || command == F_OFD_GETLK;
    /* A BeeGFS client reports only the locks of its own node. The mock has each rank on its own node. */
    if (mock.mount.magic == BEEGFS && is_mock_fd(fd) && is_query) {
        lock->l_type = F_UNLCK;
        return 0;
    }
    /* NFS, unlike the underlying file system, allows unaligned direct I/O. */
    if (mock.mount.magic == NFS && command == F_SETFL && (uintptr_t)lock & O_DIRECT) {
        is_direct |= is_mock_fd(fd);
        return 0;
    }
    if (is_mock_fd(fd) && (is_posix_lock || is_ofd_lock)) {
        if (mock.mount.lock_error)
            return fail_with_errno(mock.mount.lock_error);
        if (mock.mount.ignores_locks)
            return 0;
        held_lock = *lock;
        held_lock.l_start %= SLUICE_PRIVATE_LOCK_OFFSET;
        mock.posix_lock_count += is_posix_lock;
        mock.ofd_lock_count += is_ofd_lock;
        mock.whole_file_lock_count += lock->l_type != F_UNLCK && lock->l_start == 0 && lock->l_len == 0;
    }
    return REAL(fcntl)(fd, command, lock);
}

static void record_request(int fd, bool is_write, int64_t offset, int64_t length)
{
    if (!is_mock_fd(fd) || mock.request_count == MAX_REQUESTS)
        return;
    bool is_sufficient_type = held_lock.l_type == F_WRLCK || (held_lock.l_type == F_RDLCK && !is_write);
    bool covers = held_lock.l_start <= offset &&
                  (held_lock.l_len == 0 || offset + length <= held_lock.l_start + held_lock.l_len);
    mock.requests[mock.request_count++] = (struct request){offset,    length,
                                                           is_write,  is_sufficient_type && covers,
                                                           is_direct, held_lock.l_type == F_RDLCK && covers};
}

EXPORT ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    record_request(fd, false, offset, (int64_t)size);
    return REAL(pread)(fd, data, size, offset);
}

EXPORT ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    record_request(fd, true, offset, (int64_t)size);
    return REAL(pwrite)(fd, data, size, offset);
}
