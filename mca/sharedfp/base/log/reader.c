/* A buffered log reader. It reopens the log for each refill: a set may have more logs than a process has
 * descriptors, and open() revalidates the client cache against other nodes' writes. */
#include "mca/sharedfp/base/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECORD_OVERHEAD_BYTES = sizeof(log_record_prefix_t) + LOG_WORD_BYTES };

sluice_status_t log_format_path(char path[PATH_MAX], const char *path_prefix, int rank)
{
    int length = rank == LOG_DONE ? snprintf(path, PATH_MAX, "%s.done", path_prefix)
                                  : snprintf(path, PATH_MAX, "%s.%d", path_prefix, rank);
    if (length >= PATH_MAX)
        return sluice_fail(SLUICE_ERR_BAD_FILE, "the log path for rank %d exceeds PATH_MAX", rank);
    return SLUICE_OK;
}

sluice_status_t log_open_file(const char *path_prefix, int rank, int *fd, int64_t *file_size)
{
    char path[PATH_MAX];
    struct stat info;
    SLUICE_TRY(log_format_path(path, path_prefix, rank));
    *fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (*fd < 0)
        return errno == ENOENT ? SLUICE_OK : sluice_fail_errno("open failed on log %s", path);
    if (TEMP_FAILURE_RETRY(fstat(*fd, &info)) || !S_ISREG(info.st_mode)) {
        close(*fd);
        return sluice_fail(SLUICE_ERR_IO, "log %s is not a regular file", path);
    }
    *file_size = info.st_size;
    return SLUICE_OK;
}

static sluice_status_t refill_buffer(log_reader_t *reader, int64_t offset)
{
    int fd = reader->writer ? reader->writer->fd : -1;
    int64_t file_size, bytes_read = 0, expected = sluice_min(reader->capacity, reader->file_size - offset);
    if (!reader->writer)
        SLUICE_TRY(log_open_file(reader->path_prefix, reader->rank, &fd, &file_size));
    sluice_status_t status =
        fd >= 0 ? sluice_aux_file_read(fd, reader->buffer, expected, offset, &bytes_read) : SLUICE_OK;
    if (fd >= 0 && !reader->writer)
        close(fd);
    reader->buffered = (sluice_range_t){offset, offset + bytes_read};
    if (status || bytes_read == expected)
        return status;
    return sluice_fail(SLUICE_ERR_IO, "log %s.%d shrank during a read", reader->path_prefix, reader->rank);
}

/* Sets `*data` to the `bytes` at `offset`, which must be within the log and fit the buffer. */
static sluice_status_t peek_bytes(log_reader_t *reader, int64_t offset, int64_t bytes, const char **data)
{
    if (offset < reader->buffered.start || offset + bytes > reader->buffered.end)
        SLUICE_TRY(refill_buffer(reader, offset));
    *data = reader->buffer + (offset - reader->buffered.start);
    return SLUICE_OK;
}

static sluice_status_t read_bytes(log_reader_t *reader, int64_t offset, void *destination, int64_t bytes)
{
    for (int64_t done = 0; done < bytes; done += reader->capacity) {
        const char *data;
        int64_t chunk_bytes = sluice_min(bytes - done, reader->capacity);
        SLUICE_TRY(peek_bytes(reader, offset + done, chunk_bytes, &data));
        memcpy((char *)destination + done, data, chunk_bytes);
    }
    return SLUICE_OK;
}

static int64_t get_record_end(const log_reader_t *reader)
{
    int64_t padded_bytes = sluice_round_up(reader->record.data_bytes, LOG_WORD_BYTES);
    return reader->record_offset + RECORD_OVERHEAD_BYTES + padded_bytes;
}

static sluice_status_t verify_checksum(log_reader_t *reader)
{
    uint64_t checksum = log_seed_checksum(reader->record_offset), stored_checksum = 0;
    int64_t end = get_record_end(reader) - LOG_WORD_BYTES;
    const char *data;
    /* Buffers the whole record if it fits, so that log_read_data needs no refill. */
    int64_t record_bytes = end + LOG_WORD_BYTES - reader->record_offset;
    SLUICE_TRY(peek_bytes(reader, reader->record_offset, sluice_min(record_bytes, reader->capacity), &data));
    for (int64_t offset = reader->record_offset; offset < end; offset += reader->capacity) {
        int64_t chunk_bytes = sluice_min(end - offset, reader->capacity);
        SLUICE_TRY(peek_bytes(reader, offset, chunk_bytes, &data));
        checksum = log_update_checksum(checksum, data, chunk_bytes);
    }
    SLUICE_TRY(read_bytes(reader, end, &stored_checksum, sizeof stored_checksum));
    reader->has_record = checksum == stored_checksum;
    return SLUICE_OK;
}

static sluice_status_t read_record_at(log_reader_t *reader, int64_t offset)
{
    int64_t max_bytes = sluice_round_down(reader->file_size, LOG_WORD_BYTES) - offset - RECORD_OVERHEAD_BYTES;
    reader->record_offset = offset;
    reader->has_record = false;
    if (max_bytes < 0)
        return SLUICE_OK;
    SLUICE_TRY(read_bytes(reader, offset, &reader->record, sizeof reader->record));
    bool is_complete = reader->record.data_bytes >= 0 && reader->record.data_bytes <= max_bytes;
    return is_complete ? verify_checksum(reader) : SLUICE_OK;
}

sluice_status_t log_read_first_record(log_reader_t *reader, int64_t capacity)
{
    int64_t preamble[2] = {};
    if (reader->file_size < LOG_PREAMBLE_BYTES)
        return SLUICE_OK;
    reader->capacity = sluice_round_down(sluice_min(capacity, reader->file_size), LOG_WORD_BYTES);
    if (!(reader->buffer = malloc(reader->capacity)))
        return sluice_fail_memory();
    SLUICE_TRY(read_bytes(reader, 0, preamble, sizeof preamble));
    if (preamble[0] != LOG_MAGIC)
        return sluice_fail(SLUICE_ERR_IO, "log %s.%d has an invalid magic number or a different byte order",
                           reader->path_prefix, reader->rank);
    if (preamble[1] != reader->version)
        return sluice_fail(SLUICE_ERR_IO, "log %s.%d has format version %" PRId64 "; expected %d",
                           reader->path_prefix, reader->rank, preamble[1], reader->version);
    return read_record_at(reader, LOG_PREAMBLE_BYTES);
}

sluice_status_t log_read_next_record(log_reader_t *reader)
{
    return read_record_at(reader, get_record_end(reader));
}

sluice_status_t log_read_data(log_reader_t *reader, int64_t data_offset, void *destination, int64_t bytes)
{
    int64_t data_start = reader->record_offset + (int64_t)sizeof reader->record;
    return read_bytes(reader, data_start + data_offset, destination, bytes);
}
