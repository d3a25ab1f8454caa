#include "mca/fbtl/mmap/segment.h"

static sluice_batch_t get_whole_call(const sluice_batch_t *batch)
{
    return (sluice_batch_t){.file = sluice_stream_skip(batch->file, -batch->bytes_before),
                            .bytes = batch->bytes_before + batch->bytes + batch->bytes_after};
}

segment_t sluice_segment_create(const sluice_storage_t *storage, const sluice_batch_t *batch, int64_t skipped)
{
    segment_t segment = {
        .storage = storage, .batch = sluice_batch_skip(batch, skipped), .batch_bytes = batch->bytes};
    sluice_batch_t call = get_whole_call(&segment.batch);
    segment.call_start = sluice_batch_get_start(&call);
    segment.call_end = sluice_batch_get_end(&call);
    segment.start = sluice_batch_get_start(&segment.batch);
    segment.chunk_start = segment.start & -CHUNK;
    sluice_segment_truncate(&segment, segment.chunk_start + CHUNK);
    return segment;
}

void sluice_segment_truncate(segment_t *segment, int64_t offset)
{
    sluice_batch_truncate(&segment->batch, offset);
    segment->end = sluice_batch_get_end(&segment->batch);
    bool is_contiguous = segment->end - segment->start == segment->batch.bytes;
    segment->extent_count = is_contiguous ? 1 : sluice_max(sluice_batch_count_extents(&segment->batch), 2);
}

/* A gap that is shorter than a page cannot contain one. */
static bool has_page_sized_gap(const sluice_stream_t *stream, int64_t bytes)
{
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, stream);
    for (int64_t end = sluice_stream_get_offset(stream, 0); bytes > 0;) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, bytes);
        if (blocks.offset - end >= PAGE || (blocks.count > 1 && blocks.stride - blocks.length >= PAGE))
            return true;
        end = blocks.offset + (blocks.count - 1) * blocks.stride + blocks.length;
        bytes -= blocks.count * blocks.length;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
    return false;
}

bool sluice_segment_covers_pages(const segment_t *segment, int64_t start, int64_t end)
{
    if (segment->call_start / PAGE > start / PAGE || (segment->call_end - 1) / PAGE < (end - 1) / PAGE)
        return false;
    if (segment->batch.peer_count > 0)
        return true;
    /* From the last byte in or before the first page, to the first byte in or after the last page. */
    sluice_batch_t call = get_whole_call(&segment->batch);
    int64_t start_byte = sluice_stream_count_below(&call.file, call.bytes, (start & -PAGE) + PAGE) - 1;
    int64_t end_byte = sluice_stream_count_below(&call.file, call.bytes, (end - 1) & -PAGE) + 1;
    sluice_stream_t stream = sluice_stream_skip(call.file, start_byte);
    return !has_page_sized_gap(&stream, end_byte - start_byte);
}
