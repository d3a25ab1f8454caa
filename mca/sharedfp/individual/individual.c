/* sharedfp individual: each rank appends its writes to its own log, and rank 0 merges the logs. */
#include "mca/fs/fs.h"
#include "mca/sharedfp/base/log/header_record.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HINTED_PRIORITY = 100 };

typedef struct {
    log_writer_t log;
    int64_t file_name_hash; /* of rank 0's path */
    int64_t merge_count;    /* part of the log names, so that no node has a cached entry for a new log */
    int64_t logged_bytes;   /* by this rank, since the last merge */
    bool has_node_local_locks;
} state_t;

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    if (query->hints->relaxed_ordering == SLUICE_ENABLE && query->storage.is_writable &&
        sluice_aux_file_can_create(query->path))
        selection->priority = HINTED_PRIORITY;
    else if (!selection->is_user_requested)
        return "it must be named, or needs OMPIO_SHAREDFP_RELAXED_ORDERING and a writable file and directory";
    return nullptr;
}

static sluice_status_t open_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    state->file_name_hash = log_hash_file_name(context->path);
    state->has_node_local_locks =
        context->node_count > 1 && context->services->verify_locks(context, context->storage);
    sluice_error_clear();
    return context->services->broadcast(context, &state->file_name_hash, sizeof state->file_name_hash);
}

static sluice_status_t fetch_add(sluice_sharedfp_context_t *, int64_t, int64_t *previous)
{
    *previous = 0;
    return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                       "sharedfp individual has no pointer between merges: for read_shared, iread_shared and "
                       "get_position_shared, use sharedfp sm, messages or lockedfile");
}

static sluice_status_t format_path_prefix(const sluice_sharedfp_context_t *context, char prefix[PATH_MAX])
{
    const state_t *state = context->state;
    return sluice_aux_file_format_path(prefix, context->path, LOG_SET_FORMAT, state->file_name_hash,
                                       context->open_id, state->merge_count);
}

static sluice_status_t start_log(const sluice_sharedfp_context_t *context, log_writer_t *log,
                                 const sluice_merge_target_t *target)
{
    char path_prefix[PATH_MAX], path[PATH_MAX];
    struct stat info;
    if (TEMP_FAILURE_RETRY(fstat(context->storage->fd, &info)))
        return sluice_fail_errno("fstat failed");
    SLUICE_TRY(format_path_prefix(context, path_prefix));
    SLUICE_TRY(log_format_path(path, path_prefix, context->rank));
    if (!log->buffer)
        SLUICE_TRY(log_open_writer(log, path, LOG_VERSION));
    return log_write_header(log, (int64_t)info.st_ino, target);
}

static sluice_status_t write_record(log_writer_t *log, const sluice_data_iterator_t *data)
{
    log_begin_record(log, data->bytes);
    for (int64_t done = 0; done < data->bytes && !log->status;) {
        sluice_batch_t batch;
        log->status = data->next(data->argument, &batch);
        if (log->status)
            break;
        log_append_data(log, batch.memory, batch.bytes);
        done += batch.bytes;
    }
    return log_end_record(log);
}

static sluice_status_t append_write(sluice_sharedfp_context_t *context, const sluice_merge_target_t *target,
                                    const sluice_data_iterator_t *data)
{
    state_t *state = context->state;
    log_writer_t *log = &state->log;
    if (!log->buffer || log->end_offset == 0)
        SLUICE_TRY(start_log(context, log, target));
    SLUICE_TRY(write_record(log, data));
    state->logged_bytes += data->bytes;
    return SLUICE_OK;
}

static sluice_status_t flush_client_cache(const sluice_sharedfp_context_t *context, int fd)
{
    sluice_storage_t storage = {.fd = fd, .fs = context->storage->fs};
    return context->storage->traits.has_incoherent_cache ? sluice_fs_flush_client_cache(&storage) : SLUICE_OK;
}

/* `expected` is the number of bytes that all ranks have logged, or -1 if they can no longer communicate. */
static sluice_status_t merge_set(const sluice_sharedfp_context_t *context, log_set_t *set,
                                 const sluice_merge_target_t *target, int64_t expected)
{
    int64_t bytes;
    SLUICE_TRY(format_path_prefix(context, set->path_prefix));
    for (int rank = 0; rank < context->rank_count; rank++)
        SLUICE_TRY(log_set_add_rank(set, rank));
    if (expected < 0)
        SLUICE_TRY(log_set_check_abandoned(set));
    SLUICE_TRY(log_set_read_headers(set));
    SLUICE_TRY(log_set_merge(set, target, &bytes));
    if (expected >= 0 && bytes != expected)
        return sluice_fail(SLUICE_ERR_IO, "logs %s.* hold %" PRId64 " bytes; expected %" PRId64,
                           set->path_prefix, bytes, expected);
    SLUICE_TRY(flush_client_cache(context, context->storage->fd));
    return log_set_commit_merge(set);
}

static sluice_status_t merge_locally(const sluice_sharedfp_context_t *context,
                                     const sluice_merge_target_t *target, int64_t expected)
{
    log_set_t set = {};
    sluice_status_t status = merge_set(context, &set, target, expected);
    log_set_free(&set);
    return status;
}

static sluice_status_t merge_collectively(sluice_sharedfp_context_t *context,
                                          const sluice_merge_target_t *target, int64_t *bytes)
{
    state_t *state = context->state;
    sluice_reduction_t logged = {.sum = {state->logged_bytes}};
    sluice_status_t status = state->log.buffer ? flush_client_cache(context, state->log.fd) : SLUICE_OK;
    SLUICE_TRY(context->services->allreduce(context, status, &logged));
    *bytes = logged.sum[0];
    status = context->rank == 0 ? merge_locally(context, target, *bytes) : SLUICE_OK;
    if (status && state->log.buffer)
        log_lock_writer(&state->log);
    SLUICE_TRY(context->services->allreduce(context, status, nullptr));
    log_close_writer(&state->log);
    state->merge_count++;
    state->logged_bytes = 0;
    return SLUICE_OK;
}

/* The last rank to close its log finds that all logs are abandoned, and merges them. */
static sluice_status_t merge_independently(sluice_sharedfp_context_t *context,
                                           const sluice_merge_target_t *target)
{
    state_t *state = context->state;
    sluice_status_t status = state->log.buffer ? flush_client_cache(context, state->log.fd) : SLUICE_OK;
    log_close_writer(&state->log);
    /* A log that another node is still writing would appear abandoned, and be removed. */
    if (!status && state->has_node_local_locks)
        status = sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                             "cannot merge the logs of a file that is left open: its locks are node-local");
    if (!status)
        status = log_acquire_merge_lock(context->storage);
    if (!status)
        status = merge_locally(context, target, -1);
    return sluice_ignore_error(status, SLUICE_ERR_FILE_IN_USE);
}

static sluice_status_t close_pointer(sluice_sharedfp_context_t *context)
{
    log_close_writer(&((state_t *)context->state)->log);
    return SLUICE_OK;
}

static const sluice_sharedfp_t individual = {
    .base = {.abi = SLUICE_ABI, .name = "individual", .priority = 5, .query = query_file},
    .state_size = sizeof(state_t),
    .has_aux_files = true,
    .open = open_pointer,
    .fetch_add = fetch_add,
    .close = close_pointer,
    .append = append_write,
    .merge = merge_collectively,
    .merge_independently = merge_independently,
};

SLUICE_COMPONENT(sharedfp, individual, individual);
