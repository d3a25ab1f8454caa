#include "tools/recover/recover.h"

#include "mca/fbtl/fbtl.h"
#include "mca/fs/fs.h"
#include "mca/sharedfp/base/log/header_parser.h"
#include "tools/recover/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns the name, without its suffix, of the next directory entry that is a log of this file. */
static const char *find_next_log(recovery_state_t *state, int *rank, struct stat *info)
{
    char prefix[32], canonical_suffix[16], *suffix;
    int length = snprintf(prefix, sizeof prefix, LOG_FILE_FORMAT, log_hash_file_name(state->recovery->path));
    for (struct dirent *entry; (entry = readdir(state->directory));) {
        if (strncmp(entry->d_name, prefix, length) != 0 || !(suffix = strchr(entry->d_name + length, '.')))
            continue;
        *rank = strcmp(suffix, ".done") == 0 ? LOG_DONE : (int)(strtol(suffix + 1, nullptr, 10) & INT_MAX);
        snprintf(canonical_suffix, sizeof canonical_suffix, ".%d", *rank);
        if ((*rank != LOG_DONE && strcmp(suffix, canonical_suffix) != 0) ||
            fstatat(dirfd(state->directory), entry->d_name, info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        *suffix = '\0';
        return entry->d_name;
    }
    return nullptr;
}

/* Sets are merged oldest first, so that the latest job's data prevails. `name` is empty if no log is left. */
static void find_oldest_set(recovery_state_t *state, char name[NAME_MAX + 1])
{
    int rank;
    struct stat info;
    struct timespec oldest_mtime = {};
    name[0] = '\0';
    rewinddir(state->directory);
    for (const char *set_name; (set_name = find_next_log(state, &rank, &info));) {
        struct timespec mtime = info.st_mtim;
        if (name[0] && compare_times(mtime, oldest_mtime) > 0)
            continue;
        snprintf(name, NAME_MAX + 1, "%s", set_name);
        oldest_mtime = mtime;
    }
}

static sluice_status_t collect_logs(recovery_state_t *state, const char *name, log_set_t *set,
                                    bool *is_committed)
{
    int rank;
    struct stat info;
    SLUICE_TRY(sluice_aux_file_format_path(set->path_prefix, state->recovery->path, "%s", name));
    rewinddir(state->directory);
    for (const char *set_name; (set_name = find_next_log(state, &rank, &info));) {
        if (strcmp(set_name, name) != 0)
            continue;
        SLUICE_TRY(check_log_owner(state, &info, set->path_prefix));
        if (rank == LOG_DONE)
            *is_committed = true;
        else
            SLUICE_TRY(log_set_add_rank(set, rank));
    }
    return SLUICE_OK;
}

static sluice_status_t write_batch(void *storage, const sluice_batch_t *batch)
{
    int64_t bytes_transferred;
    return sluice_fbtl_posix_transfer(storage, batch, &bytes_transferred);
}

/* All ranks had the same view and pointer, so any complete header record describes the merge target. */
static sluice_status_t merge_set(recovery_state_t *state, log_set_t *set, log_reader_t *first_log)
{
    log_header_t header = {};
    sluice_merge_target_t target = {.write = write_batch, .file = &state->storage};
    int64_t bytes = 0;
    sluice_status_t status = parse_header_record(first_log, &header, &target);
    if (!status)
        status = check_log_header(state, &header);
    if (!status)
        status = log_set_merge(set, &target, &bytes);
    sluice_layout_release(target.filetype_layout);
    sluice_layout_release(target.view_layout);
    state->recovery->merged_bytes += bytes;
    return status ? status : sluice_fs_sync(&state->storage);
}

static sluice_status_t recover_set(recovery_state_t *state, const char *name, log_set_t *set)
{
    bool is_committed = false;
    SLUICE_TRY(collect_logs(state, name, set, &is_committed));
    if (is_committed)
        return log_set_remove_logs(set);
    SLUICE_TRY(check_writers_exited(state, set));
    SLUICE_TRY(log_set_read_headers(set));
    for (int i = 0; i < set->log_count; i++)
        if (set->logs[i].has_record) {
            SLUICE_TRY(merge_set(state, set, &set->logs[i]));
            break;
        }
    for (int i = 0; i < set->log_count; i++)
        state->recovery->dropped_bytes += set->logs[i].file_size - set->logs[i].record_offset;
    state->recovery->log_count += set->log_count;
    return log_set_commit_merge(set);
}

static sluice_status_t recover_sets(recovery_state_t *state)
{
    char name[NAME_MAX + 1];
    /* If locks are unavailable, log_set_check_abandoned reports it for each set. */
    if (log_acquire_merge_lock(&state->storage))
        sluice_error_clear();
    SLUICE_TRY(recover_staging_logs(state));
    for (find_oldest_set(state, name); name[0]; find_oldest_set(state, name)) {
        log_set_t set = {};
        sluice_status_t status = recover_set(state, name, &set);
        log_set_free(&set);
        SLUICE_TRY(status);
    }
    return SLUICE_OK;
}

static sluice_status_t recover_open_file(recovery_state_t *state)
{
    char directory[PATH_MAX];
    if (fstat(state->storage.fd, &state->info) != 0 || !S_ISREG(state->info.st_mode))
        return sluice_fail(SLUICE_ERR_BAD_FILE, "not a regular file");
    SLUICE_TRY(sluice_aux_file_format_path(directory, state->recovery->path, "."));
    if (!(state->directory = opendir(directory)))
        return sluice_fail_errno("opendir failed on %s", directory);
    sluice_status_t status = recover_sets(state);
    closedir(state->directory);
    return status;
}

sluice_status_t recover_file(recovery_t *recovery)
{
    static const sluice_hints_t no_hints;
    int fd = open(recovery->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return sluice_fail_errno("open(O_WRONLY) failed");
    recovery_state_t state = {.recovery = recovery,
                              .storage = {.fd = fd, .is_writable = true, .hints = &no_hints}};
    sluice_status_t status = recover_open_file(&state);
    close(fd);
    return status;
}
