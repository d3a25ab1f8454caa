/* Operations on path names: the file system's type, and the client's cache of directory entries. */
#include "mca/fs/fs.h"
#include "opal/linux_abi.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { ZFS_SUPER_MAGIC = 0x2fc12fc1 };

uint32_t sluice_fs_get_path_magic(const char *path)
{
    struct statfs info;
    if (TEMP_FAILURE_RETRY(statfs(path, &info)) == 0)
        return (uint32_t)info.f_type;
    char copy[PATH_MAX], *ancestor = copy;
    snprintf(copy, sizeof copy, "%s", path);
    do {
        ancestor = dirname(ancestor);
        if (TEMP_FAILURE_RETRY(statfs(ancestor, &info)) == 0)
            return (uint32_t)info.f_type;
    } while ((errno == ENOENT || errno == ESTALE) && strcmp(ancestor, ".") != 0 &&
             strspn(ancestor, "/") < strlen(ancestor));
    return 0;
}

bool sluice_fs_is_local_type(uint32_t magic)
{
    static const uint32_t local_magics[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_SUPER_MAGIC,  OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC,       RAMFS_MAGIC,
    };
    for (int i = 0; i < SLUICE_COUNT_OF(local_magics); i++)
        if (magic == local_magics[i])
            return true;
    return false;
}

void sluice_fs_revalidate_parent(const char *path)
{
    char copy[PATH_MAX];
    struct statx directory;
    snprintf(copy, sizeof copy, "%s", path);
    statx(AT_FDCWD, dirname(copy), AT_STATX_FORCE_SYNC, STATX_MTIME, &directory);
}

bool sluice_fs_revalidate_path(const char *path, uint32_t magic)
{
    if (magic != NFS_SUPER_MAGIC && magic != FUSE_SUPER_MAGIC)
        return false;
    char prefix[PATH_MAX];
    for (size_t length = 0; path[length] != '\0';) {
        length += strspn(path + length, "/");
        length += strcspn(path + length, "/");
        snprintf(prefix, sizeof prefix, "%.*s", (int)length, path);
        if (magic == NFS_SUPER_MAGIC) {
            sluice_fs_revalidate_parent(prefix);
        } else {
            /* FUSE keeps an entry until its timeout, unless the lookup has LOOKUP_EXCL, as that of a link's
             * new name does. The call creates nothing, because a directory cannot be hard-linked. */
            [[maybe_unused]] int result = link("/", prefix);
        }
    }
    return true;
}
