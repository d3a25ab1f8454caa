/* A stream is a layout placed in memory or in a file, and a position in it. A cursor walks one. */
#pragma once

#include "opal/layout.h"

typedef struct {
    const sluice_layout_t *layout;
    int64_t origin; /* a file offset or an address, added to the layout's offsets */
    int64_t position;
} sluice_stream_t;

static inline sluice_stream_t sluice_stream_from_offset(int64_t origin)
{
    return (sluice_stream_t){&sluice_layout_flat, origin, 0};
}

static inline sluice_stream_t sluice_stream_from_buffer(const void *buffer)
{
    return sluice_stream_from_offset(sluice_to_address(buffer));
}

static inline sluice_stream_t sluice_stream_skip(sluice_stream_t stream, int64_t bytes)
{
    stream.position += bytes;
    return stream;
}

/* Interleaved filetypes are monotonic only one at a time. Returns the stream of the instance that contains
 * `position`, and limits `*bytes` to the rest of that instance. */
static inline sluice_stream_t sluice_stream_from_filetype(const sluice_layout_t *filetype, int64_t origin,
                                                          int64_t extent, int64_t position, int64_t *bytes)
{
    int64_t remainder = position % filetype->size;
    *bytes = sluice_min(*bytes, filetype->size - remainder);
    return (sluice_stream_t){filetype, origin + position / filetype->size * extent, remainder};
}

/* Returns the part that holds `position`, which is within one repeat. O(log parts). */
const sluice_part_t *sluice_layout_find_part(const sluice_layout_t *layout, int64_t position);
int64_t sluice_layout_get_offset(const sluice_layout_t *layout, int64_t position);

/* Returns the offset of the byte at `distance` from the stream's position. O(depth x log parts). */
static inline int64_t sluice_stream_get_offset(const sluice_stream_t *stream, int64_t distance)
{
    int64_t position = stream->position + distance;
    bool flat = stream->layout == &sluice_layout_flat;
    return stream->origin + (flat ? position : sluice_layout_get_offset(stream->layout, position));
}

/* How many of the next `bytes` of a monotonic stream lie below `offset`. O(depth x log parts). */
int64_t sluice_stream_count_below(const sluice_stream_t *stream, int64_t bytes, int64_t offset);

/* `count` blocks of `length` bytes, `stride` apart. */
typedef struct {
    int64_t offset, length, count, stride;
} sluice_blocks_t;

typedef struct {
    const sluice_layout_t *layout;
    const sluice_part_t *part;
    int64_t repeats_left; /* after the current one */
    int64_t base;         /* of the current repeat */
} sluice_frame_t;

typedef struct {
    sluice_blocks_t blocks; /* the next blocks; exhausted when count is 0 */
    int64_t used;           /* bytes of its first block already consumed */
    sluice_frame_t *top;    /* the node that `blocks` came from */
    sluice_frame_t frames[SLUICE_LAYOUT_DEPTH_MAX];
} sluice_cursor_t;

/* The stream must have at least one byte left. */
void sluice_cursor_start(sluice_cursor_t *cursor, const sluice_stream_t *stream);
void sluice_cursor_refill(sluice_cursor_t *cursor);

/* The next blocks, with at most `limit` bytes in all. The stream must have that many left. */
static inline sluice_blocks_t sluice_cursor_peek(sluice_cursor_t *cursor, int64_t limit)
{
    if (cursor->blocks.count == 0)
        sluice_cursor_refill(cursor);
    sluice_blocks_t next = cursor->blocks;
    int64_t used = cursor->used;
    if (used > 0 || next.length > limit)
        return (sluice_blocks_t){next.offset + used, sluice_min(next.length - used, limit), 1, 0};
    if (next.count * next.length > limit)
        next.count = limit / next.length;
    return next;
}

/* Consumes `count` blocks of `length` bytes: whole blocks of the last peek, or parts of its first block. */
static inline void sluice_cursor_advance(sluice_cursor_t *cursor, int64_t length, int64_t count)
{
    sluice_blocks_t *blocks = &cursor->blocks;
    if (length != blocks->length) {
        cursor->used += length * count;
        if (cursor->used < blocks->length)
            return;
        cursor->used = 0;
        count = 1;
    }
    blocks->count -= count;
    if (blocks->count > 0)
        blocks->offset += count * blocks->stride;
}

static inline const void *sluice_cursor_get_tag(const sluice_cursor_t *cursor)
{
    return cursor->top->layout->tag;
}
