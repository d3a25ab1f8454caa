/* Per-rank write logs, and their merge into the file.
 *
 * A log consists of 64-bit words in the writer's byte order: LOG_MAGIC, LOG_VERSION, then records. A record
 * is a log_record_prefix_t, its data padded with zeros to whole words, and a checksum of both. The first is
 * the header record (header_record.h). Each later one is a write, in the file's data representation.
 * replay.h describes the records of LOG_STAGING_VERSION.
 *
 * The logs that the ranks write between two merges form a set, and are named PATH_PREFIX.RANK. A merge
 * depends only on the set, so it can be repeated until it is committed: one log is renamed PATH_PREFIX.done,
 * and is removed last. */
#pragma once

#include "mca/sharedfp/sharedfp.h"

#include <inttypes.h>

constexpr int64_t LOG_MAGIC = 0x474c454349554c53; /* "SLUICELG" */
enum {
    LOG_VERSION = 1,
    LOG_STAGING_VERSION = 2,
    LOG_WORD_BYTES = 8,
    LOG_PREAMBLE_BYTES = 2 * LOG_WORD_BYTES
};
enum { LOG_DONE = -1 }; /* as a rank, it denotes PATH_PREFIX.done */

/* The base name of a path prefix. The arguments are log_hash_file_name(), the open_id and the merge count. */
#define LOG_FILE_FORMAT ".sluice-%016" PRIx64 "-"
#define LOG_SET_FORMAT LOG_FILE_FORMAT "%016" PRIx64 "-%" PRId64

typedef struct {
    int64_t time_ns, data_bytes;
} log_record_prefix_t;

static inline int64_t log_hash_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return sluice_hash(slash ? slash + 1 : path);
}

/* The seed depends on the record's `offset`, so that a copy of the record at another offset is invalid. */
static inline uint64_t log_seed_checksum(int64_t offset)
{
    return (uint64_t)(LOG_MAGIC ^ offset);
}

static inline uint64_t log_update_checksum(uint64_t checksum, const char *words, int64_t bytes)
{
    for (int64_t offset = 0; offset < bytes; offset += LOG_WORD_BYTES) {
        uint64_t word;
        memcpy(&word, words + offset, sizeof word);
        checksum = ((checksum << 29 | checksum >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    }
    return checksum;
}

/* ---- Writing (writer.c) ---- */

typedef struct {
    int fd, version;
    bool is_locked;     /* the lock shows other processes that the writer is running */
    int64_t end_offset; /* of the last complete record */
    int64_t last_time_ns;
    sluice_status_t status; /* the current record's first error, which log_end_record returns */
    int64_t buffer_offset, buffered_bytes;
    uint64_t checksum;
    char *buffer; /* nullptr unless the log is open */
} log_writer_t;

sluice_status_t log_open_writer(log_writer_t *writer, const char *path, int version);
/* Locks an open log again. Reading it in this process releases a POSIX lock. */
void log_lock_writer(log_writer_t *writer);
void log_close_writer(log_writer_t *writer);

/* Appends a record, with any number of log_append_data calls. A failure leaves the log unchanged. */
void log_begin_record(log_writer_t *writer, int64_t data_bytes);
void log_append_data(log_writer_t *writer, sluice_stream_t source, int64_t bytes);
sluice_status_t log_end_record(log_writer_t *writer);

/* ---- Reading (reader.c). A log is untrusted input. ---- */

typedef struct {
    const char *path_prefix;
    int rank, version;
    int64_t file_size, record_offset;
    log_record_prefix_t record;
    const log_writer_t *writer; /* if this process has the log open, it is read through that descriptor */
    bool has_record;            /* false if the current record is incomplete or corrupt, which ends the log */
    char *buffer;               /* holds the file offsets in `buffered` */
    int64_t capacity;
    sluice_range_t buffered;
} log_reader_t;

sluice_status_t log_format_path(char path[PATH_MAX], const char *path_prefix, int rank);
/* Opens a regular file for reading. Succeeds with `*fd` set to -1 if the log does not exist. */
sluice_status_t log_open_file(const char *path_prefix, int rank, int *fd, int64_t *file_size);

/* The caller sets the reader's path_prefix, rank, expected version and file_size, and frees its buffer. */
sluice_status_t log_read_first_record(log_reader_t *reader, int64_t capacity);
sluice_status_t log_read_next_record(log_reader_t *reader);
sluice_status_t log_read_data(log_reader_t *reader, int64_t data_offset, void *destination, int64_t bytes);

/* ---- Sets (set.c, merge.c) ---- */

typedef struct {
    char path_prefix[PATH_MAX];
    log_reader_t *logs;
    int log_count;
} log_set_t;

/* Adds the log of `rank`, if it exists. */
sluice_status_t log_set_add_rank(log_set_t *set, int rank);
void log_set_free(log_set_t *set);
/* Fails with SLUICE_ERR_FILE_IN_USE if a writer is running, or with another status if that is unknown. */
sluice_status_t log_set_check_abandoned(const log_set_t *set);
/* Positions each reader at its header record, as log_set_merge requires. */
sluice_status_t log_set_read_headers(log_set_t *set);
/* Writes the records to `target` in timestamp order, and those of each log in log order. */
sluice_status_t log_set_merge(log_set_t *set, const sluice_merge_target_t *target, int64_t *merged_bytes);
/* Marks the set as merged, and removes its logs. Fails only if the set can still be merged again. */
sluice_status_t log_set_commit_merge(const log_set_t *set);
/* Removes the remaining logs of a committed merge. */
sluice_status_t log_set_remove_logs(const log_set_t *set);

/* Serializes the merges of abandoned sets, with a lock on `storage` that is held until it is closed. */
sluice_status_t log_acquire_merge_lock(const sluice_storage_t *storage);
