#include "ompi/write_behind/staging.h"

#include "ompi/write_behind/tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct sluice_staging {
    char path_prefix[PATH_MAX], path[PATH_MAX], link_path[PATH_MAX];
    int rank;
    log_writer_t writer;
    int64_t size; /* of the complete batches */
    log_reader_t reader;
    log_replay_t replay;
};

static int log_count;

/* The link comes first, so that no log is without one. */
static sluice_status_t create_log(sluice_staging_t *staging, const sluice_file_t *file, const char *directory)
{
    char node[HOST_NAME_MAX + 1] = "";
    int64_t name_hash = log_hash_file_name(file->path), open_id = file->comm->open_id;
    gethostname(node, sizeof node - 1);
    staging->rank = file->comm->rank;
    snprintf(staging->path_prefix, PATH_MAX, "%s/" LOG_STAGING_FORMAT, directory, name_hash, open_id);
    SLUICE_TRY(log_format_path(staging->path, staging->path_prefix, staging->rank));
    SLUICE_TRY(sluice_aux_file_format_path(staging->link_path, file->path, LOG_LINK_FORMAT, name_hash,
                                           open_id, staging->rank, node));
    if (symlink(staging->path, staging->link_path) != 0)
        return sluice_fail_errno("symlink failed on %s", staging->link_path);
    sluice_status_t status = log_open_writer(&staging->writer, staging->path, LOG_STAGING_VERSION);
    if (status)
        unlink(staging->link_path);
    return status;
}

sluice_status_t sluice_staging_append(sluice_staging_t **staging, const sluice_file_t *file,
                                      const char *directory, const sluice_batch_t *batch)
{
    if (!*staging && log_count == SLUICE_STAGING_MAX_LOGS)
        return sluice_fail(SLUICE_ERR_OTHER, "%d other files have a staging log, which is the maximum",
                           log_count);
    if (!*staging) {
        sluice_staging_t *created = calloc(1, sizeof *created);
        sluice_status_t status = created ? create_log(created, file, directory) : sluice_fail_memory();
        if (status) {
            free(created);
            return status;
        }
        *staging = created;
        log_count++;
    }
    SLUICE_TRY(log_write_batch(&(*staging)->writer, (int64_t)file->backend.id.inode, batch));
    (*staging)->size = (*staging)->writer.end_offset;
    return SLUICE_OK;
}

sluice_status_t sluice_staging_read(sluice_staging_t *staging, int64_t limit, sluice_batch_t *batch)
{
    log_reader_t *reader = &staging->reader;
    if (!staging->replay.reader) {
        *reader = (log_reader_t){staging->path_prefix, staging->rank, LOG_STAGING_VERSION,
                                 .file_size = staging->size, .writer = &staging->writer};
        SLUICE_TRY(log_replay_start(&staging->replay, reader, limit));
    }
    SLUICE_TRY(log_replay_next(&staging->replay, batch));
    if (batch->bytes == 0 && reader->record_offset != staging->size)
        return sluice_fail(SLUICE_ERR_IO, "staging log %s is corrupt at offset %" PRId64, staging->path,
                           reader->record_offset);
    return SLUICE_OK;
}

sluice_status_t sluice_staging_remove(sluice_staging_t **staging)
{
    sluice_staging_t *log = *staging;
    sluice_status_t status = sluice_aux_file_remove(log->path);
    if (!status)
        status = sluice_aux_file_remove(log->link_path);
    log_close_writer(&log->writer);
    log_replay_free(&log->replay);
    free(log->reader.buffer);
    free(log);
    log_count--;
    *staging = nullptr;
    return status;
}
