#include "opal/stream.h"

const sluice_part_t *sluice_layout_find_part(const sluice_layout_t *layout, int64_t position)
{
    const sluice_part_t *part = layout->parts;
    for (int64_t left = layout->part_count; left > 1; left -= left / 2)
        if (part[left / 2].position <= position)
            part += left / 2;
    return part;
}

/* Finds the repeat and the part that hold `*position`, and makes it relative to that part. */
static sluice_frame_t locate_position(const sluice_layout_t *layout, int64_t base, int64_t *position)
{
    int64_t size = sluice_layout_get_repeat_size(layout);
    int64_t repeat = *position < size ? 0 : *position / size;
    const sluice_part_t *part = sluice_layout_find_part(layout, *position - repeat * size);
    *position -= repeat * size + part->position;
    return (sluice_frame_t){layout, part, layout->count - repeat - 1, base + repeat * layout->stride};
}

int64_t sluice_layout_get_offset(const sluice_layout_t *layout, int64_t position)
{
    int64_t offset = 0;
    while (layout) {
        sluice_frame_t frame = locate_position(layout, offset, &position);
        offset = frame.base + frame.part->offset;
        layout = frame.part->child;
    }
    return offset + position;
}

static int64_t count_bytes_below(const sluice_layout_t *layout, int64_t offset)
{
    if (offset <= layout->start)
        return 0;
    if (offset >= layout->end)
        return layout->size;
    int64_t repeat = layout->stride > 0 ? (offset - layout->start) / layout->stride : 0;
    repeat = sluice_min(repeat, layout->count - 1);
    offset -= repeat * layout->stride;

    const sluice_part_t *part = layout->parts;
    for (int64_t left = layout->part_count; left > 1; left -= left / 2) {
        const sluice_part_t *middle = part + left / 2;
        if (middle->offset + (middle->child ? middle->child->start : 0) <= offset)
            part = middle;
    }
    offset -= part->offset;
    int64_t in_part = part->child ? count_bytes_below(part->child, offset)
                                  : sluice_min(offset, part[1].position - part->position);
    return repeat * sluice_layout_get_repeat_size(layout) + part->position + in_part;
}

int64_t sluice_stream_count_below(const sluice_stream_t *stream, int64_t bytes, int64_t offset)
{
    int64_t below = count_bytes_below(stream->layout, offset - stream->origin) - stream->position;
    return sluice_max(0, sluice_min(below, bytes));
}

/* Loads the top frame's extent into `blocks`. If it is the only part, that includes all its repeats. */
static void load_blocks(sluice_cursor_t *cursor)
{
    sluice_frame_t *frame = cursor->top;
    const sluice_part_t *part = frame->part;
    cursor->blocks = (sluice_blocks_t){frame->base + part->offset, part[1].position - part->position, 1,
                                       frame->layout->stride};
    if (frame->layout->part_count == 1) {
        cursor->blocks.count += frame->repeats_left;
        frame->repeats_left = 0;
    }
}

void sluice_cursor_start(sluice_cursor_t *cursor, const sluice_stream_t *stream)
{
    int64_t position = stream->position;
    sluice_frame_t *frame = cursor->frames;
    *frame = locate_position(stream->layout, stream->origin, &position);
    for (; frame->part->child; frame++)
        frame[1] = locate_position(frame->part->child, frame->base + frame->part->offset, &position);
    cursor->top = frame;
    cursor->used = position;
    load_blocks(cursor);
}

void sluice_cursor_refill(sluice_cursor_t *cursor)
{
    sluice_frame_t *frame = cursor->top;
    while (++frame->part == frame->layout->parts + frame->layout->part_count) {
        if (frame->repeats_left > 0) {
            frame->repeats_left--;
            frame->base += frame->layout->stride;
            frame->part = frame->layout->parts;
            break;
        }
        frame--;
    }
    for (const sluice_layout_t *child; (child = frame->part->child); frame++)
        frame[1] = (sluice_frame_t){child, child->parts, child->count - 1, frame->base + frame->part->offset};
    cursor->top = frame;
    load_blocks(cursor);
}
