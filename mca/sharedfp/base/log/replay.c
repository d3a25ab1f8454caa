#include "mca/sharedfp/base/log/replay.h"

#include "mca/sharedfp/base/log/header_parser.h"
#include "mca/sharedfp/tuning.h"

#include <stdlib.h>

sluice_status_t log_write_batch(log_writer_t *writer, int64_t inode, const sluice_batch_t *batch)
{
    sluice_layout_t *layout = (sluice_layout_t *)batch->file.layout;
    sluice_merge_target_t target = {.position = batch->file.position, .displacement = batch->file.origin};
    if (layout != &sluice_layout_flat) {
        target.filetype_layout = layout;
        target.filetype_extent = layout->end;
    }
    SLUICE_TRY(log_write_header(writer, inode, &target));
    log_begin_record(writer, batch->bytes);
    log_append_data(writer, batch->memory, batch->bytes);
    return log_end_record(writer);
}

sluice_status_t log_replay_start(log_replay_t *replay, log_reader_t *reader, int64_t capacity)
{
    *replay = (log_replay_t){reader, .buffer = malloc(capacity), .capacity = capacity};
    return replay->buffer ? log_read_first_record(reader, LOG_READ_BUFFER_MAX_BYTES) : sluice_fail_memory();
}

static void release_target(log_replay_t *replay)
{
    sluice_layout_release(replay->target.filetype_layout);
    sluice_layout_release(replay->target.view_layout);
    replay->target = (sluice_merge_target_t){};
}

/* Moves from a header record to its data record. */
static sluice_status_t start_batch(log_replay_t *replay)
{
    log_reader_t *reader = replay->reader;
    const sluice_merge_target_t *target = &replay->target;
    replay->position = 0;
    SLUICE_TRY(parse_header_record(reader, &replay->header, &replay->target));
    SLUICE_TRY(log_read_next_record(reader));
    int64_t bytes = reader->record.data_bytes;
    if (!reader->has_record || (bytes > 0 && bytes <= target->view_layout->size - target->position &&
                                target->view_layout->is_monotonic))
        return SLUICE_OK;
    return sluice_fail(SLUICE_ERR_IO, "the record at offset %" PRId64 " of %s.%d does not match its header",
                       reader->record_offset, reader->path_prefix, reader->rank);
}

sluice_status_t log_replay_next(log_replay_t *replay, sluice_batch_t *batch)
{
    log_reader_t *reader = replay->reader;
    const sluice_merge_target_t *target = &replay->target;
    batch->bytes = 0;
    if (reader->has_record && target->view_layout && replay->position == reader->record.data_bytes) {
        release_target(replay);
        SLUICE_TRY(log_read_next_record(reader));
    }
    if (reader->has_record && !target->view_layout)
        SLUICE_TRY(start_batch(replay));
    if (!reader->has_record)
        return SLUICE_OK;
    int64_t bytes = sluice_min(reader->record.data_bytes - replay->position, replay->capacity);
    SLUICE_TRY(log_read_data(reader, replay->position, replay->buffer, bytes));
    *batch =
        (sluice_batch_t){true,
                         {target->view_layout, target->displacement, target->position + replay->position},
                         sluice_stream_from_buffer(replay->buffer),
                         .bytes = bytes};
    replay->position += bytes;
    return SLUICE_OK;
}

void log_replay_free(log_replay_t *replay)
{
    release_target(replay);
    free(replay->buffer);
}
