/* The parts of the kernel's ABI that the headers of Linux 4.18 and glibc 2.28 lack. The running kernel may be
 * newer than the headers; the code that uses each of these also works where the kernel rejects it. */
#pragma once

#include <linux/magic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* Linux 5.14 */
#define MADV_POPULATE_WRITE 23
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE (1U << 1) /* Linux 5.9 */
#endif
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* These numbers are the same on every 64-bit architecture except Alpha and MIPS. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

/* stx_mnt_id (Linux 5.8) follows stx_dev_minor, where older headers have spare space. */
static inline uint64_t sluice_get_mount_id(const struct statx *info)
{
    uint64_t id;
    memcpy(&id,
           (const char *)info + __builtin_offsetof(struct statx, stx_dev_minor) + sizeof info->stx_dev_minor,
           sizeof id);
    return id;
}
