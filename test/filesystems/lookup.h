/* Name lookups that a caching client does not answer from stale directory entries. */
#ifndef TEST_LOOKUP_H
#define TEST_LOOKUP_H

#include "test/support/harness.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static inline bool is_deleted(const char *path)
{
    struct statx directory;
    statx(AT_FDCWD, dirname(format_string("%s", path)), AT_STATX_FORCE_SYNC, STATX_MTIME, &directory);
    return access(path, F_OK) != 0;
}

#endif
