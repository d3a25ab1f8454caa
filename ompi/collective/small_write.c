#include "ompi/collective/small_write.h"

#include "ompi/collective/buffer_io.h"
#include "ompi/collective/packet.h"
#include "ompi/collective/tuning.h"
#include "ompi/storage/coherence.h"

#include <stdlib.h>

typedef struct {
    int64_t start; /* the file offset that the packet is relative to; negative in an empty slot */
    int64_t end;
    alignas(8) char packet[];
} small_write_t;

static int64_t get_encoded_size(const small_write_t *write)
{
    return (int64_t)sizeof *write + sluice_packet_get_size((const sluice_packet_t *)write->packet);
}

int64_t sluice_small_write_encode(void *buffer, int64_t capacity, const sluice_batch_t *batch)
{
    small_write_t *write = buffer;
    capacity -= (int64_t)sizeof *write;
    if (batch->bytes + SLUICE_PACKET_SIZE_MIN > capacity)
        return 0;
    sluice_packet_t *packet = (sluice_packet_t *)write->packet;
    write->start = sluice_batch_get_start(batch);
    write->end = sluice_batch_get_end(batch);
    sluice_packet_encode(packet, capacity, batch, write->start);
    return packet->data_size == batch->bytes ? get_encoded_size(write) : 0;
}

void sluice_small_write_clear(void *slot)
{
    ((small_write_t *)slot)->start = -1;
}

sluice_status_t sluice_small_write_merge(const sluice_collective_t *call, sluice_range_t range,
                                         const char *writes, int64_t size, int64_t slot_size)
{
    sluice_file_t *file = call->file;
    sluice_attachment_t *memory = &file->comm->small_write_buffer; /* the data, and then its coverage */
    if (sluice_range_get_length(range) > memory->size) {
        /* Clearing it for the widest span at once would take longer than a thousand small writes. */
        int64_t capacity =
            sluice_round_up(sluice_min(2 * sluice_range_get_length(range), SLUICE_SMALL_WRITE_MAX_SPAN), 64);
        void *data = calloc(1, capacity + capacity / 8);
        if (!data)
            return sluice_fail_memory();
        sluice_attachment_replace(memory, (sluice_attachment_t){data, capacity, free});
    }
    sluice_collective_buffer_t buffer = {.file = file,
                                         .call_name = call->source.call_name,
                                         .data = memory->data,
                                         .coverage = (uint64_t *)((char *)memory->data + memory->size),
                                         .origin = range.start,
                                         .range = range};
    for (int64_t offset = 0; offset < size;) {
        const small_write_t *write = (const small_write_t *)(writes + offset);
        if (write->start >= 0)
            sluice_packet_scatter((const sluice_packet_t *)write->packet, write->start - range.start,
                                  buffer.data, buffer.coverage);
        offset += slot_size ? slot_size : get_encoded_size(write);
    }
    sluice_collective_buffer_write(&buffer, false);
    return buffer.status;
}

sluice_status_t sluice_small_write_flush(const sluice_collective_t *call, const char *writes, int64_t size)
{
    sluice_status_t status = SLUICE_OK;
    if (sluice_fcoll_is_dense(&call->pattern) ||
        call->pattern.extent_count > SLUICE_SHARED_FLUSH_MAX_EXTENTS) {
        status = sluice_small_write_merge(call, (sluice_range_t){call->pattern.start, call->pattern.end},
                                          writes, size, 0);
    } else {
        for (const char *next = writes; next < writes + size && !status;) {
            const small_write_t *write = (const small_write_t *)next;
            status = sluice_small_write_merge(call, (sluice_range_t){write->start, write->end}, next,
                                              get_encoded_size(write), 0);
            next += get_encoded_size(write);
        }
    }
    bool spans_nodes = call->file->comm->node_count > 1;
    return sluice_keep_first_error(status,
                                   spans_nodes ? sluice_flush_client_cache(&call->file->backend) : SLUICE_OK);
}
