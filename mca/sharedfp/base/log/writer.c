/* Appends records to a log, with one system call for each that fits the buffer. */
#include "mca/fs/fs.h"
#include "mca/sharedfp/base/log/log.h"
#include "mca/sharedfp/tuning.h"
#include "opal/clock.h"
#include "opal/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Logs work without locks. Recovery then requires --force. */
void log_lock_writer(log_writer_t *writer)
{
    bool is_posix =
        sluice_fs_has_posix_locks_only(sluice_fs_get_magic(&(sluice_storage_t){.fd = writer->fd}));
    writer->is_locked = TEMP_FAILURE_RETRY(fcntl(writer->fd, is_posix ? F_SETLK : F_OFD_SETLK,
                                                 &(struct flock){.l_type = F_WRLCK})) == 0;
}

sluice_status_t log_open_writer(log_writer_t *writer, const char *path, int version)
{
    char *buffer = malloc(LOG_WRITE_BUFFER_BYTES + LOG_WORD_BYTES);
    if (!buffer)
        return sluice_fail_memory();
    int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (fd < 0) {
        sluice_status_t status = sluice_fail_errno("open(O_CREAT) failed on log %s", path);
        free(buffer);
        return status;
    }
    *writer = (log_writer_t){fd, version, .last_time_ns = writer->last_time_ns, .buffer = buffer};
    log_lock_writer(writer);
    return SLUICE_OK;
}

void log_close_writer(log_writer_t *writer)
{
    if (writer->buffer)
        close(writer->fd);
    free(writer->buffer);
    writer->buffer = nullptr;
}

static void append_to_buffer(log_writer_t *writer, const void *source, int64_t bytes)
{
    memcpy(writer->buffer + writer->buffered_bytes, source, bytes);
    writer->buffered_bytes += bytes;
}

static void flush_buffer(log_writer_t *writer, bool ends_record)
{
    /* The preamble is written with the first record, but is not part of its checksum. */
    int64_t start = writer->buffer_offset == 0 ? LOG_PREAMBLE_BYTES : 0;
    int64_t bytes = writer->buffered_bytes - start;
    writer->checksum = log_update_checksum(writer->checksum, writer->buffer + start, bytes);
    if (ends_record)
        append_to_buffer(writer, &writer->checksum, LOG_WORD_BYTES);
    bytes = writer->buffered_bytes;
    if (!writer->status)
        writer->status = sluice_aux_file_write(writer->fd, writer->buffer, bytes, writer->buffer_offset);
    writer->buffer_offset += bytes;
    writer->buffered_bytes = 0;
}

void log_begin_record(log_writer_t *writer, int64_t data_bytes)
{
    /* Only the wall clock is comparable between nodes, and it may step backward. */
    writer->last_time_ns = sluice_max(writer->last_time_ns + 1, sluice_clock_read(CLOCK_REALTIME));
    writer->status = SLUICE_OK;
    writer->buffer_offset = writer->end_offset;
    writer->buffered_bytes = 0;
    if (writer->end_offset == 0)
        append_to_buffer(writer, (int64_t[]){LOG_MAGIC, writer->version}, LOG_PREAMBLE_BYTES);
    writer->checksum = log_seed_checksum(writer->end_offset + writer->buffered_bytes);
    log_record_prefix_t prefix = {writer->last_time_ns, data_bytes};
    append_to_buffer(writer, &prefix, sizeof prefix);
}

void log_append_data(log_writer_t *writer, sluice_stream_t source, int64_t bytes)
{
    while (bytes > 0 && !writer->status) {
        if (writer->buffered_bytes == LOG_WRITE_BUFFER_BYTES)
            flush_buffer(writer, false);
        int64_t chunk_bytes = sluice_min(bytes, LOG_WRITE_BUFFER_BYTES - writer->buffered_bytes);
        sluice_stream_t destination = sluice_stream_from_buffer(writer->buffer + writer->buffered_bytes);
        sluice_copy(&destination, &source, chunk_bytes);
        writer->buffered_bytes += chunk_bytes;
        source.position += chunk_bytes;
        bytes -= chunk_bytes;
    }
}

sluice_status_t log_end_record(log_writer_t *writer)
{
    append_to_buffer(writer, &(int64_t){}, -writer->buffered_bytes & (LOG_WORD_BYTES - 1));
    flush_buffer(writer, true);
    if (!writer->status)
        writer->end_offset = writer->buffer_offset;
    /* Readers would ignore the incomplete record, but the merge may need its space. */
    else if (TEMP_FAILURE_RETRY(ftruncate(writer->fd, writer->end_offset)))
        (void)sluice_fail_errno("ftruncate to %" PRId64 " bytes failed on the log", writer->end_offset);
    return writer->status;
}
