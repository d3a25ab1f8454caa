/* Staging logs, which have LOG_STAGING_VERSION. Each batch is two records: a header record whose view is the
 * batch's extents, and their data. A log is replayed independently, because a rank flushes and removes it
 * before any other rank can depend on it. */
#pragma once

#include "mca/sharedfp/base/log/header_record.h"

/* The name of the symbolic link to a log, in the directory of the user's file. The arguments are
 * log_hash_file_name(), the open_id, the rank and the node's name. The log's path prefix has the first two.
 */
#define LOG_LINK_PREFIX_FORMAT ".sluice-staging-%016" PRIx64 "-"
#define LOG_LINK_FORMAT LOG_LINK_PREFIX_FORMAT "%016" PRIx64 "-%d@%s"
#define LOG_STAGING_FORMAT "sluice-%016" PRIx64 "-%016" PRIx64

/* The batch's file stream is flat, or the whole of a layout. */
sluice_status_t log_write_batch(log_writer_t *writer, int64_t inode, const sluice_batch_t *batch);

typedef struct {
    log_reader_t *reader;
    log_header_t header; /* of the latest batch */
    sluice_merge_target_t target;
    int64_t position; /* in the data record */
    char *buffer;
    int64_t capacity;
} log_replay_t;

/* Reads the first record of `reader`. Each batch will have at most `capacity` bytes. */
sluice_status_t log_replay_start(log_replay_t *replay, log_reader_t *reader, int64_t capacity);
/* Sets `*batch`, which is valid until the next call. It is empty after the last complete record. */
sluice_status_t log_replay_next(log_replay_t *replay, sluice_batch_t *batch);
void log_replay_free(log_replay_t *replay);
