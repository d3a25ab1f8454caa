#include "opal/copy.h"

#include "opal/copy_nontemporal.h"
#include "opal/tuning.h"

/* For memcpy the compiler would use only the narrowest vectors. */
typedef char vector_t __attribute__((vector_size(32), aligned(1), may_alias));

SLUICE_INLINE void copy_fixed(char *to, const char *from, int64_t width)
{
    if (width < 32)
        memcpy(to, from, width);
    for (int i = 0; i < width / 32; i++)
        ((vector_t *)to)[i] = ((const vector_t *)from)[i];
}

/* Copies between `width` and twice as many bytes with two moves, which may overlap. */
SLUICE_INLINE void copy_ends(char *to, const char *from, int64_t length, int64_t width)
{
    copy_fixed(to, from, width);
    copy_fixed(to + length - width, from + length - width, width);
}

SLUICE_VECTORISED static void copy_by_vectors(char *to, const char *from, int64_t length)
{
    enum { STEP = 128 };
    for (int64_t done = 0; done < length - STEP; done += STEP)
        copy_ends(to + done, from + done, STEP, STEP / 2);
    copy_ends(to + length - STEP, from + length - STEP, STEP, STEP / 2);
}

SLUICE_INLINE void copy_long(char *to, const char *from, int64_t length)
{
    if (length >= SLUICE_ALIASING_MIN_BYTES && sluice_copy_has_4k_aliasing((intptr_t)to, (intptr_t)from))
        copy_by_vectors(to, from, length);
    else
        memcpy(to, from, length);
}

SLUICE_INLINE void copy_extent(char *to, const char *from, int64_t length)
{
    if (length > 64)
        copy_long(to, from, length);
    else if (length >= 32)
        copy_ends(to, from, length, 32);
    else if (length >= 16)
        copy_ends(to, from, length, 16);
    else if (length >= 8)
        copy_ends(to, from, length, 8);
    else if (length >= 4)
        copy_ends(to, from, length, 4);
    else if (length >= 2)
        copy_ends(to, from, length, 2);
    else
        *to = *from;
}

/* A loop for each class of length, so that none has a branch or a call inside. */
#define EACH_BLOCK_IF(condition, copy)                                   \
    if (condition) {                                                     \
        for (; count > 0; count--, to += to_stride, from += from_stride) \
            (copy);                                                      \
        return;                                                          \
    }

SLUICE_VECTORISED static void copy_blocks(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                          int64_t length, int64_t count)
{
    EACH_BLOCK_IF(length > 128, copy_long(to, from, length))
    EACH_BLOCK_IF(length > 64, copy_ends(to, from, length, 64))
    EACH_BLOCK_IF(length > 32, copy_ends(to, from, length, 32))
    EACH_BLOCK_IF(length > 16, copy_ends(to, from, length, 16))
    EACH_BLOCK_IF(length > 8, copy_ends(to, from, length, 8))
    EACH_BLOCK_IF(length == 8, memcpy(to, from, 8))
    EACH_BLOCK_IF(length > 4, copy_ends(to, from, length, 4))
    EACH_BLOCK_IF(length == 4, memcpy(to, from, 4))
    EACH_BLOCK_IF(length > 1, copy_ends(to, from, length, 2))
    EACH_BLOCK_IF(length == 1, *to = *from)
}

void sluice_copy_blocks(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t length,
                        int64_t count)
{
    copy_blocks(to, to_stride, from, from_stride, length, count);
}

/* The next two fast paths copy between a list of extents, from its current one, and the contiguous bytes at
 * `packed`. They return the number of bytes copied, at most `capacity`. */

/* A short list that repeats, such as an array of structs: copies member by member, many repeats at a time. */
static int64_t copy_columns(sluice_cursor_t *list, char *packed, int64_t capacity, bool packing)
{
    sluice_frame_t *frame = list->top;
    const sluice_layout_t *layout = frame->layout;
    int64_t size = sluice_layout_get_repeat_size(layout);
    if (frame->part != layout->parts || size * SLUICE_COLUMN_MIN_REPEATS > SLUICE_COPY_CHUNK_BYTES)
        return 0;
    int64_t repeats =
        sluice_min(frame->repeats_left + 1, sluice_min(capacity, SLUICE_COPY_CHUNK_BYTES) / size);
    if (repeats < SLUICE_COLUMN_MIN_REPEATS)
        return 0;
    for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++) {
        char *column = sluice_to_pointer(frame->base + part->offset);
        int64_t length = part[1].position - part->position;
        if (packing)
            copy_blocks(packed + part->position, size, column, layout->stride, length, repeats);
        else
            copy_blocks(column, layout->stride, packed + part->position, size, length, repeats);
    }
    frame->repeats_left -= repeats - 1;
    frame->base += (repeats - 1) * layout->stride;
    frame->part += layout->part_count - 1;
    return repeats * size;
}

/* Any other list, such as an irregular mesh: copies to the end of this repeat. */
SLUICE_VECTORISED static int64_t copy_row(sluice_cursor_t *list, char *packed, int64_t capacity, bool packing)
{
    sluice_frame_t *frame = list->top;
    const sluice_part_t *part = frame->part, *end = frame->layout->parts + frame->layout->part_count;
    int64_t start = part->position, base = frame->base;
    for (; part < end && part[1].position - start <= capacity; part++) {
        char *extent = sluice_to_pointer(base + part->offset), *other = packed + (part->position - start);
        copy_extent(packing ? other : extent, packing ? extent : other, part[1].position - part->position);
    }
    frame->part = part - 1;
    return part->position - start;
}

SLUICE_INLINE bool is_at_list(const sluice_cursor_t *cursor)
{
    return cursor->used == 0 && cursor->top->layout->depth == 1 && cursor->top->layout->part_count > 1;
}

static int64_t copy_list(sluice_cursor_t *list, sluice_cursor_t *extent, sluice_blocks_t next, bool packing)
{
    int64_t copied = copy_columns(list, sluice_to_pointer(next.offset), next.length, packing);
    if (copied == 0)
        copied = copy_row(list, sluice_to_pointer(next.offset), next.length, packing);
    list->blocks.count = 0;
    sluice_cursor_advance(extent, copied, 1);
    return copied;
}

/* Splits the first block of `blocks` into blocks of `length` bytes. */
SLUICE_INLINE void split_block(sluice_blocks_t *blocks, int64_t length)
{
    if (blocks->length > length)
        *blocks = (sluice_blocks_t){blocks->offset, length, blocks->length / length, length};
}

SLUICE_INLINE int64_t copy_next(sluice_cursor_t *to, sluice_cursor_t *from, int64_t limit, bool nontemporal)
{
    sluice_blocks_t target = sluice_cursor_peek(to, limit), source = sluice_cursor_peek(from, limit);
    if (target.length > source.length && is_at_list(from))
        return copy_list(from, to, target, true);
    if (source.length > target.length && is_at_list(to))
        return copy_list(to, from, source, false);

    int64_t length = sluice_min(target.length, source.length), count = 1;
    if (target.count > 1 || source.count > 1) {
        split_block(&target, length);
        split_block(&source, length);
        count = sluice_min(target.count, source.count);
    }
    char *out = sluice_to_pointer(target.offset), *in = sluice_to_pointer(source.offset);
    bool can_gather =
        length >= SLUICE_GATHER_MIN_BYTES && count >= SLUICE_GATHER_MIN_COUNT && target.stride == length;
    if (nontemporal && (length >= SLUICE_NONTEMPORAL_MIN_BYTES || can_gather))
        sluice_copy_nontemporal(out, target.stride, in, source.stride, length, count);
    else if (count == 1)
        copy_extent(out, in, length);
    else
        copy_blocks(out, target.stride, in, source.stride, length, count);
    sluice_cursor_advance(to, length, count);
    sluice_cursor_advance(from, length, count);
    return length * count;
}

static void copy_cursors(sluice_cursor_t *to, sluice_cursor_t *from, int64_t bytes, bool nontemporal)
{
    while (bytes > 0)
        bytes -= copy_next(to, from, bytes, nontemporal);
}

/* True if the extents are short and unaligned, so that packing and unpacking beats copying fragments. */
static bool is_mismatched(const sluice_layout_t *a, const sluice_layout_t *b)
{
    int64_t mean_a = sluice_layout_get_mean_length(a), mean_b = sluice_layout_get_mean_length(b);
    return sluice_min(mean_a, mean_b) <= SLUICE_REPACK_SHORTER_MAX_BYTES &&
           sluice_max(mean_a, mean_b) <= SLUICE_REPACK_LONGER_MAX_BYTES &&
           (mean_a != mean_b || a->part_count > 1 || b->part_count > 1);
}

static void copy_through_buffer(sluice_cursor_t *to, sluice_cursor_t *from, int64_t bytes, bool nontemporal)
{
    char buffer[SLUICE_COPY_CHUNK_BYTES];
    sluice_stream_t packed = sluice_stream_from_offset((intptr_t)buffer);
    sluice_cursor_t buffer_cursor;
    for (int64_t chunk; bytes > 0; bytes -= chunk) {
        chunk = sluice_min(bytes, sizeof buffer);
        sluice_cursor_start(&buffer_cursor, &packed);
        copy_cursors(&buffer_cursor, from, chunk, false);
        sluice_cursor_start(&buffer_cursor, &packed);
        copy_cursors(to, &buffer_cursor, chunk, nontemporal);
    }
}

/* True if a source with this layout can be copied with non-temporal stores without packing it first. */
static bool can_copy_nontemporal(const sluice_layout_t *layout)
{
    int64_t mean = sluice_layout_get_mean_length(layout);
    while (layout->part_count == 1 && layout->depth > 1)
        layout = layout->parts->child;
    bool can_gather = layout->part_count == 1 && layout->count >= SLUICE_GATHER_MIN_COUNT;
    return mean >= (can_gather ? SLUICE_GATHER_MIN_BYTES : SLUICE_NONTEMPORAL_MIN_BYTES);
}

static void copy_streams(const sluice_stream_t *to, const sluice_stream_t *from, int64_t bytes,
                         bool nontemporal)
{
    sluice_cursor_t target, source;
    sluice_cursor_start(&target, to);
    sluice_cursor_start(&source, from);
    if ((nontemporal && !can_copy_nontemporal(from->layout)) || is_mismatched(to->layout, from->layout))
        copy_through_buffer(&target, &source, bytes, nontemporal);
    else
        copy_cursors(&target, &source, bytes, nontemporal);
}

void sluice_copy(const sluice_stream_t *to, const sluice_stream_t *from, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (to->layout == &sluice_layout_flat && from->layout == &sluice_layout_flat)
        copy_long(sluice_to_pointer(to->origin + to->position),
                  sluice_to_pointer(from->origin + from->position), bytes);
    else
        copy_streams(to, from, bytes, false);
}

void sluice_copy_streaming(const sluice_stream_t *to, const sluice_stream_t *from, int64_t bytes)
{
    if (bytes == 0)
        return;
    bool has_long_extents = sluice_layout_get_mean_length(to->layout) >= SLUICE_NONTEMPORAL_MIN_BYTES;
    copy_streams(to, from, bytes, has_long_extents && sluice_has_nontemporal_stores());
    sluice_fence_nontemporal();
}
