#include "ompi/collective/packet.h"

#include "opal/copy.h"

/* Four numbers below 2^35. */
enum { ENTRY_SIZE_MAX = 20 };

static uint8_t *encode_varint(uint8_t *next, int64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *next++ = (uint8_t)(number | 0x80);
    *next++ = (uint8_t)number;
    return next;
}

static int64_t decode_varint(const uint8_t **next)
{
    int64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;
        number |= (int64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static int64_t get_blocks_end(sluice_blocks_t blocks)
{
    return blocks.offset + (blocks.count - 1) * blocks.stride + blocks.length;
}

static uint8_t *encode_blocks(uint8_t *next, sluice_blocks_t blocks, int64_t previous_end)
{
    next = encode_varint(encode_varint(next, blocks.offset - previous_end),
                         2 * blocks.length + (blocks.count > 1));
    return blocks.count > 1 ? encode_varint(encode_varint(next, blocks.count), blocks.stride - blocks.length)
                            : next;
}

static sluice_blocks_t decode_blocks(const uint8_t **next, int64_t previous_end)
{
    int64_t offset = previous_end + decode_varint(next), length = decode_varint(next);
    sluice_blocks_t blocks = {offset, length / 2, 1, length / 2};
    if (length % 2) {
        blocks.count = decode_varint(next);
        blocks.stride += decode_varint(next);
    }
    return blocks;
}

/* Describes as much of the batch as fits in `capacity` together with its data. Returns the description's end.
 */
static uint8_t *describe_batch(uint8_t *start, int64_t capacity, const sluice_batch_t *batch, int64_t end,
                               int64_t *size)
{
    if (batch->file.layout == &sluice_layout_flat && batch->bytes + ENTRY_SIZE_MAX <= capacity) {
        *size = batch->bytes;
        return encode_blocks(start, (sluice_blocks_t){sluice_batch_get_start(batch), *size, 1, 0}, end);
    }
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &batch->file);
    uint8_t *next = start;
    int64_t described_bytes = 0;
    for (int64_t limit;
         (limit = sluice_min(batch->bytes, capacity - (next - start)) - described_bytes) > 0;) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, limit);
        next = encode_blocks(next, blocks, end);
        end = get_blocks_end(blocks);
        described_bytes += blocks.length * blocks.count;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
    *size = described_bytes;
    return next;
}

void sluice_packet_encode(sluice_packet_t *packet, int64_t capacity, const sluice_batch_t *batch,
                          int64_t origin)
{
    enum { PADDING = 16 };
    capacity -= (int64_t)(sizeof *packet + sizeof(sluice_payload_t)) + PADDING + ENTRY_SIZE_MAX;
    int64_t size;
    const uint8_t *end = describe_batch(packet->description, capacity, batch, origin, &size);
    packet->description_size = (int32_t)(end - packet->description);
    packet->data_size = (int32_t)size;
    sluice_payload_t *payload = sluice_packet_get_payload(packet);
    payload->bytes_read = -1;
    sluice_stream_t packed = sluice_stream_from_buffer(payload->data);
    if (batch->is_write)
        sluice_copy(&packed, &batch->memory, size);
}

static void mark_written(uint64_t *bits, uint64_t start, uint64_t length)
{
    uint64_t last = start + length - 1, *word = bits + start / 64, *last_word = bits + last / 64;
    uint64_t mask = ~UINT64_C(0) << start % 64;
    for (; word < last_word; word++, mask = ~UINT64_C(0))
        *word |= mask;
    *word |= mask & ~UINT64_C(0) >> (63 - last % 64);
}

void sluice_packet_scatter(const sluice_packet_t *packet, int64_t shift, char *buffer, uint64_t *coverage)
{
    const char *data = sluice_packet_get_payload(packet)->data;
    const uint8_t *next = packet->description, *description_end = next + packet->description_size;
    for (int64_t end = shift; next < description_end;) {
        sluice_blocks_t blocks = decode_blocks(&next, end);
        sluice_copy_blocks(buffer + blocks.offset, blocks.stride, data, blocks.length, blocks.length,
                           blocks.count);
        for (int64_t i = 0; i < blocks.count; i++)
            mark_written(coverage, blocks.offset + i * blocks.stride, blocks.length);
        data += blocks.length * blocks.count;
        end = get_blocks_end(blocks);
    }
}

void sluice_packet_gather(const sluice_packet_t *packet, const char *buffer, int64_t valid_bytes,
                          sluice_payload_t *payload)
{
    const uint8_t *next = packet->description, *description_end = next + packet->description_size;
    int64_t bytes_read = 0;
    for (int64_t end = 0; next < description_end && end < valid_bytes;) {
        sluice_blocks_t blocks = decode_blocks(&next, end);
        end = get_blocks_end(blocks);
        int64_t capacity = valid_bytes - blocks.offset - blocks.length, whole_count = blocks.count;
        if (end > valid_bytes)
            whole_count = capacity < 0 ? 0 : capacity / blocks.stride + 1;
        sluice_copy_blocks(payload->data + bytes_read, blocks.length, buffer + blocks.offset, blocks.stride,
                           blocks.length, whole_count);
        bytes_read += whole_count * blocks.length;
        int64_t partial_offset = blocks.offset + whole_count * blocks.stride;
        if (whole_count < blocks.count && partial_offset < valid_bytes) {
            sluice_copy_blocks(payload->data + bytes_read, 0, buffer + partial_offset, 0,
                               valid_bytes - partial_offset, 1);
            bytes_read += valid_bytes - partial_offset;
        }
    }
    payload->bytes_read = bytes_read;
}
