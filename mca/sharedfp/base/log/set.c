/* Finds, checks and removes the logs of a set. */
#include "mca/fs/fs.h"
#include "mca/sharedfp/base/log/log.h"
#include "mca/sharedfp/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

sluice_status_t log_set_add_rank(log_set_t *set, int rank)
{
    int fd;
    int64_t file_size = 0;
    SLUICE_TRY(log_open_file(set->path_prefix, rank, &fd, &file_size));
    if (fd < 0)
        return SLUICE_OK;
    close(fd);
    int log_count = set->log_count;
    bool is_full = (log_count & (log_count - 1)) == 0;
    log_reader_t *logs = is_full ? realloc(set->logs, (2 * (size_t)log_count + 1) * sizeof *logs) : set->logs;
    if (!logs)
        return sluice_fail_memory();
    set->logs = logs;
    logs[set->log_count++] = (log_reader_t){set->path_prefix, rank, LOG_VERSION, .file_size = file_size};
    return SLUICE_OK;
}

sluice_status_t log_set_read_headers(log_set_t *set)
{
    int64_t capacity = LOG_READ_BUFFER_TOTAL_BYTES / sluice_max(set->log_count, 1);
    capacity = sluice_max(sluice_min(capacity, LOG_READ_BUFFER_MAX_BYTES), LOG_READ_BUFFER_MIN_BYTES);
    for (int i = 0; i < set->log_count; i++)
        SLUICE_TRY(log_read_first_record(&set->logs[i], capacity));
    return SLUICE_OK;
}

void log_set_free(log_set_t *set)
{
    for (int i = 0; i < set->log_count; i++)
        free(set->logs[i].buffer);
    free(set->logs);
}

static sluice_status_t check_log_abandoned(const log_reader_t *log)
{
    int fd;
    int64_t file_size = 0;
    struct flock lock = {.l_type = F_RDLCK};
    SLUICE_TRY(log_open_file(log->path_prefix, log->rank, &fd, &file_size));
    sluice_status_t status = SLUICE_OK;
    bool is_posix = sluice_fs_has_posix_locks_only(sluice_fs_get_magic(&(sluice_storage_t){.fd = fd}));
    if (fd >= 0 && TEMP_FAILURE_RETRY(fcntl(fd, is_posix ? F_GETLK : F_OFD_GETLK, &lock)))
        status = sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                             "fcntl(%s) failed on %s.%d: %m; cannot verify that the writing job "
                             "has exited",
                             is_posix ? "F_GETLK" : "F_OFD_GETLK", log->path_prefix, log->rank);
    /* A log that has changed since log_set_add_rank had a writer then, whose job may have created others. */
    else if (fd < 0 || lock.l_type != F_UNLCK || file_size != log->file_size)
        status = sluice_fail(SLUICE_ERR_FILE_IN_USE, "the writer (rank %d) is still running", log->rank);
    if (fd >= 0)
        close(fd);
    return status;
}

sluice_status_t log_set_check_abandoned(const log_set_t *set)
{
    for (int i = 0; i < set->log_count; i++)
        SLUICE_TRY(check_log_abandoned(&set->logs[i]));
    return SLUICE_OK;
}

static sluice_status_t remove_log(const log_set_t *set, int rank)
{
    char path[PATH_MAX];
    SLUICE_TRY(log_format_path(path, set->path_prefix, rank));
    return sluice_aux_file_remove(path);
}

sluice_status_t log_set_remove_logs(const log_set_t *set)
{
    for (int i = 0; i < set->log_count; i++)
        SLUICE_TRY(remove_log(set, set->logs[i].rank));
    return remove_log(set, LOG_DONE);
}

sluice_status_t log_set_commit_merge(const log_set_t *set)
{
    char first_path[PATH_MAX], done_path[PATH_MAX];
    if (set->log_count <= 1)
        return set->log_count ? remove_log(set, set->logs[0].rank) : SLUICE_OK;
    SLUICE_TRY(log_format_path(first_path, set->path_prefix, set->logs[0].rank));
    SLUICE_TRY(log_format_path(done_path, set->path_prefix, LOG_DONE));
    if (TEMP_FAILURE_RETRY(rename(first_path, done_path)))
        return sluice_fail_errno("rename failed on log %s", first_path);
    if (log_set_remove_logs(set))
        sluice_error_report(set->path_prefix, nullptr);
    return SLUICE_OK;
}

sluice_status_t log_acquire_merge_lock(const sluice_storage_t *storage)
{
    constexpr int64_t offset = INT64_MAX - 2; /* beyond any data */
    return sluice_fs_acquire_lock(storage, F_WRLCK, offset, 1, SLUICE_BYPASS_OWN_SUFFICIENT, &(bool){});
}
