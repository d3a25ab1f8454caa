#include "tools/recover/staging.h"

#include "mca/fbtl/fbtl.h"
#include "mca/fs/fs.h"
#include "mca/sharedfp/base/log/replay.h"
#include "mca/sharedfp/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    char name[NAME_MAX + 1];
    int prefix_length; /* the open ID follows */
    struct stat info;
} link_t;

static sluice_status_t write_batches(recovery_state_t *state, log_replay_t *replay)
{
    for (;;) {
        sluice_batch_t batch;
        SLUICE_TRY(log_replay_next(replay, &batch));
        if (batch.bytes == 0)
            return sluice_fs_sync(&state->storage);
        SLUICE_TRY(check_log_header(state, &replay->header));
        SLUICE_TRY(sluice_fbtl_posix_transfer(&state->storage, &batch, &(int64_t){}));
        state->recovery->merged_bytes += batch.bytes;
    }
}

/* `set` has one log. */
static sluice_status_t replay_log(recovery_state_t *state, log_set_t *set)
{
    log_replay_t replay;
    log_reader_t *reader = set->logs;
    SLUICE_TRY(check_writers_exited(state, set));
    reader->version = LOG_STAGING_VERSION;
    sluice_status_t status = log_replay_start(&replay, reader, LOG_MERGE_BUFFER_BYTES);
    if (!status)
        status = write_batches(state, &replay);
    log_replay_free(&replay);
    SLUICE_TRY(status);
    state->recovery->dropped_bytes += reader->file_size - reader->record_offset;
    state->recovery->log_count++;
    return log_set_commit_merge(set);
}

static bool is_this_node(const char *node)
{
    char own_node[HOST_NAME_MAX + 1] = "";
    gethostname(own_node, sizeof own_node - 1);
    return strcmp(node, own_node) == 0;
}

/* Adds the link's log to `set`, if it exists. Only the directory comes from the link's target, so that no
 * other file is taken for a log. */
static sluice_status_t find_log(const recovery_state_t *state, const char *link_path, const char *name,
                                log_set_t *set)
{
    char target[PATH_MAX] = "", path[PATH_MAX], *end;
    struct stat info;
    if (readlink(link_path, target, sizeof target - 1) < 0)
        return sluice_fail_errno("readlink failed on %s", link_path);
    uint64_t open_id = strtoull(name, &end, 16);
    int rank = (int)(-strtol(end, nullptr, 10) & INT_MAX); /* it follows a hyphen */
    SLUICE_TRY(sluice_aux_file_format_path(set->path_prefix, target, LOG_STAGING_FORMAT,
                                           log_hash_file_name(state->recovery->path), open_id));
    SLUICE_TRY(log_format_path(path, set->path_prefix, rank));
    if (strcmp(path, target) != 0 || !strchr(name, '@'))
        return sluice_fail(SLUICE_ERR_IO, "%s is a link to %s; expected %s", link_path, target, path);
    if (lstat(path, &info) != 0)
        return errno == ENOENT ? SLUICE_OK : sluice_fail_errno("lstat failed on %s", path);
    SLUICE_TRY(check_log_owner(state, &info, path));
    return log_set_add_rank(set, rank);
}

/* A job that is killed while it creates or removes a log leaves only the link. A directory that is missing
 * may return, with the log. */
static sluice_status_t check_log_removed(const recovery_state_t *state, const log_set_t *set)
{
    char directory[PATH_MAX];
    SLUICE_TRY(sluice_aux_file_format_path(directory, set->path_prefix, "."));
    if (access(directory, F_OK) != 0 && !state->recovery->is_forced)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                           "the staging directory of %s.* is missing; restore it, or discard its log",
                           set->path_prefix);
    sluice_log("%s: removing the link to a staging log that does not exist: %s.*", state->recovery->path,
               set->path_prefix);
    return SLUICE_OK;
}

static sluice_status_t recover_link(recovery_state_t *state, const link_t *link, log_set_t *set)
{
    recovery_t *recovery = state->recovery;
    char link_path[PATH_MAX];
    SLUICE_TRY(sluice_aux_file_format_path(link_path, recovery->path, "%s", link->name));
    SLUICE_TRY(check_log_owner(state, &link->info, link_path));
    SLUICE_TRY(find_log(state, link_path, link->name + link->prefix_length, set));
    const char *node = strchr(link->name, '@') + 1;
    if (set->log_count == 0 && !is_this_node(node)) {
        recovery->remote_log_count++;
        snprintf(recovery->remote_node, sizeof recovery->remote_node, "%s", node);
        return SLUICE_OK;
    }
    SLUICE_TRY(set->log_count > 0 ? replay_log(state, set) : check_log_removed(state, set));
    return sluice_aux_file_remove(link_path);
}

static sluice_status_t list_links(recovery_state_t *state, link_t **links, size_t *link_count)
{
    char prefix[64];
    int length =
        snprintf(prefix, sizeof prefix, LOG_LINK_PREFIX_FORMAT, log_hash_file_name(state->recovery->path));
    for (const struct dirent *entry; (entry = readdir(state->directory));) {
        link_t link = {.prefix_length = length};
        if (strncmp(entry->d_name, prefix, length) != 0 ||
            fstatat(dirfd(state->directory), entry->d_name, &link.info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        link_t *grown = reallocarray(*links, *link_count + 1, sizeof link);
        if (!grown)
            return sluice_fail_memory();
        snprintf(link.name, sizeof link.name, "%s", entry->d_name);
        *links = grown;
        grown[(*link_count)++] = link;
    }
    return SLUICE_OK;
}

static int compare_links(const void *a, const void *b)
{
    return compare_times(((const link_t *)a)->info.st_mtim, ((const link_t *)b)->info.st_mtim);
}

/* The oldest log comes first, so that the latest job's data is written last. */
sluice_status_t recover_staging_logs(recovery_state_t *state)
{
    link_t *links = nullptr;
    size_t link_count = 0;
    sluice_status_t status = list_links(state, &links, &link_count);
    if (link_count > 0)
        qsort(links, link_count, sizeof *links, compare_links);
    for (size_t i = 0; i < link_count && !status; i++) {
        log_set_t set = {};
        status = recover_link(state, &links[i], &set);
        log_set_free(&set);
    }
    free(links);
    return status;
}
