/* The file that is being recovered, and the checks that a log may be written to it. */
#pragma once

#include "mca/sharedfp/base/log/header_record.h"

#include <dirent.h>
#include <sys/stat.h>

typedef struct {
    const char *path;
    bool is_forced; /* assume that the jobs have exited, and that the logs belong to this file */
    /* Totals, which the caller initializes to 0. */
    int64_t log_count, merged_bytes, dropped_bytes;
    int64_t remote_log_count; /* staging logs that this node cannot reach */
    char remote_node[NAME_MAX + 1];
} recovery_t;

typedef struct {
    recovery_t *recovery;
    sluice_storage_t storage;
    struct stat info;
    DIR *directory;
} recovery_state_t;

/* `info` is that of a log, or of a link to one, whose name starts with `path`. */
sluice_status_t check_log_owner(const recovery_state_t *state, const struct stat *info, const char *path);
sluice_status_t check_writers_exited(const recovery_state_t *state, const log_set_t *set);
sluice_status_t check_log_header(const recovery_state_t *state, const log_header_t *header);

/* As strcmp. */
static inline int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec ? -1 : 1) : (int)(a.tv_nsec - b.tv_nsec);
}
