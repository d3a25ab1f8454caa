#include "mca/fs/lustre/client.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LL_IOC_GETOBDCOUNT _IOR('f', 168, long)

/* Unlike LL_IOC_LOV_GETSTRIPE, fgetxattr takes the size of the buffer. */
lustre_striping_t lustre_get_file_striping(int fd, int64_t offset)
{
    char *bytes = malloc(XATTR_SIZE_MAX);
    ssize_t size = bytes ? TEMP_FAILURE_RETRY(fgetxattr(fd, "lustre.lov", bytes, XATTR_SIZE_MAX)) : 0;
    bool is_absent = size < 0 && errno == ENODATA;
    lustre_striping_t striping = lustre_striping_decode(bytes, sluice_max(size, 0), offset);
    striping.is_builtin |= is_absent;
    free(bytes);
    return striping;
}

static int open_directory(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return (int)TEMP_FAILURE_RETRY(open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

lustre_striping_t lustre_get_directory_striping(const char *path)
{
    int fd = open_directory(path);
    lustre_striping_t striping = lustre_get_file_striping(fd, LUSTRE_LAST_COMPONENT);
    if (fd >= 0)
        close(fd);
    return striping;
}

/* Only a directory has this ioctl. Its argument 0 selects storage targets, not metadata targets. */
int64_t lustre_count_targets(const char *path)
{
    int fd = open_directory(path), count[2] = {};
    if (fd < 0)
        return 0;
    int result = ioctl(fd, LL_IOC_GETOBDCOUNT, count);
    close(fd);
    return result == 0 ? sluice_max(count[0], 0) : 0;
}
