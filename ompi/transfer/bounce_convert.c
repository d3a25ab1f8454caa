#include "ompi/transfer/bounce_convert.h"

#include "ompi/transfer/tuning.h"
#include "opal/copy.h"

#include <stdlib.h>

/* A host copy keeps each address modulo this, and no basic type is larger. */
enum { ALIGNMENT = SLUICE_CACHE_LINE };

typedef struct {
    const sluice_datarep_t *datarep;
    sluice_direction_t direction;
    sluice_user_buffer_t user; /* what remains */
    char *file_data;
    int64_t capacity;
    sluice_converted_size_t converted;
    char *host_copy;
} conversion_t;

/* Shortens the blocks to whole elements within the addresses of `window`. */
static sluice_blocks_t clip_blocks(sluice_blocks_t blocks, sluice_range_t window, int64_t element_size)
{
    int64_t length = blocks.offset < window.start ? 0 : sluice_min(blocks.length, window.end - blocks.offset);
    length = sluice_round_down(sluice_max(length, 0), element_size);
    if (length < blocks.length)
        return (sluice_blocks_t){blocks.offset, length, 1, 0};
    int64_t slack = blocks.stride > 0 ? window.end - blocks.offset - length : blocks.offset - window.start;
    if (blocks.stride != 0)
        blocks.count = sluice_min(blocks.count, slack / llabs(blocks.stride) + 1);
    return blocks;
}

/* Returns the bytes of the next whole elements, up to `limit`, that lie within the addresses of `window`. */
static int64_t count_bytes_within(const sluice_stream_t *stream, int64_t limit, sluice_range_t window)
{
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, stream);
    int64_t bytes = 0;
    while (bytes < limit) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, limit - bytes);
        blocks =
            clip_blocks(blocks, window, ((const sluice_basic_type_t *)sluice_cursor_get_tag(&cursor))->size);
        if (blocks.length == 0)
            break;
        bytes += blocks.length * blocks.count;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
    return bytes;
}

/* Converts the elements that lie near the next one, on either side. `*bytes` of `packed` are used. */
static sluice_status_t convert_piece(conversion_t *conversion, sluice_packed_t packed, int64_t *bytes)
{
    sluice_user_buffer_t *user = &conversion->user, piece = *user;
    int64_t start =
        (sluice_stream_get_offset(&user->stream, 0) & -ALIGNMENT) - SLUICE_GPU_HOST_COPY_BYTES / 2;
    int64_t shift = sluice_to_address(conversion->host_copy) - start;
    int64_t limit = sluice_max(conversion->capacity - conversion->converted.file_bytes, ALIGNMENT);
    piece.bytes = count_bytes_within(&user->stream, sluice_min(packed.size, limit),
                                     (sluice_range_t){start, start + SLUICE_GPU_HOST_COPY_BYTES});
    piece.buffer = sluice_to_pointer(sluice_to_address(user->buffer) + shift);
    piece.stream.origin += shift;

    sluice_stream_t packed_stream = sluice_stream_from_buffer(packed.data);
    sluice_converted_size_t step, *total = &conversion->converted;
    if (conversion->direction == SLUICE_ENCODE)
        sluice_copy(&piece.stream, &packed_stream, piece.bytes);
    SLUICE_TRY(sluice_datarep_convert(conversion->datarep, conversion->direction, &piece,
                                      conversion->file_data + total->file_bytes,
                                      conversion->capacity - total->file_bytes, &step));
    if (conversion->direction == SLUICE_DECODE)
        sluice_copy(&packed_stream, &piece.stream, step.memory_bytes);

    sluice_user_buffer_advance(user, &step);
    total->element_count += step.element_count;
    total->memory_bytes += step.memory_bytes;
    total->file_bytes += step.file_bytes;
    *bytes = step.memory_bytes;
    return SLUICE_OK;
}

static bool has_remainder(const conversion_t *conversion)
{
    return conversion->user.bytes > 0 && conversion->converted.file_bytes < conversion->capacity;
}

static sluice_status_t convert_pieces(conversion_t *conversion, sluice_bounce_t *bounce)
{
    for (int64_t used = 1; used > 0 && has_remainder(conversion);) {
        int64_t position = conversion->user.stream.position, bytes = 1;
        sluice_packed_t packed;
        SLUICE_TRY(sluice_bounce_load(bounce, position, ALIGNMENT, &packed));
        for (used = 0; bytes > 0 && used < packed.size && has_remainder(conversion); used += bytes)
            SLUICE_TRY(
                convert_piece(conversion, (sluice_packed_t){packed.data + used, packed.size - used}, &bytes));
        if (conversion->direction == SLUICE_DECODE)
            SLUICE_TRY(sluice_bounce_store(bounce, position, used));
    }
    return SLUICE_OK;
}

sluice_status_t sluice_bounce_convert(sluice_bounce_t *bounce, const sluice_datarep_t *datarep,
                                      sluice_direction_t direction, const sluice_user_buffer_t *user,
                                      char *file_data, int64_t capacity, sluice_converted_size_t *converted)
{
    conversion_t conversion = {datarep,  direction,
                               *user,    file_data,
                               capacity, .host_copy = aligned_alloc(ALIGNMENT, SLUICE_GPU_HOST_COPY_BYTES)};
    sluice_status_t status =
        conversion.host_copy ? convert_pieces(&conversion, bounce) : sluice_fail_memory();
    free(conversion.host_copy);
    *converted = conversion.converted;
    return status;
}
