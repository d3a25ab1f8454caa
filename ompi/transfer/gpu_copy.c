#include "ompi/transfer/gpu_copy.h"

#include "ompi/transfer/gpu_detect.h"
#include "opal/copy.h"

#include <inttypes.h>
#include <stdlib.h>

/* The second dimension of a copy: a count, and its strides in the user's memory and in the packed bytes. */
typedef struct {
    int64_t count, stride, packed_stride;
} dimension_t;

static const dimension_t single_row = {.count = 1};

static sluice_status_t select_queue(sluice_gpu_copier_t *copier, sluice_gpu_owner_t owner)
{
    sluice_gpu_queue_entry_t *entry = copier->queues;
    while (entry && (entry->owner.context != owner.context || entry->owner.device != owner.device))
        entry = entry->next;
    if (!entry) {
        if (!(entry = malloc(sizeof *entry)))
            return sluice_fail_memory();
        *entry = (sluice_gpu_queue_entry_t){owner, .next = copier->queues};
        sluice_status_t status = sluice_gpu_check(copier->component->create_queue(owner, &entry->queue));
        if (status) {
            free(entry);
            return status;
        }
        copier->queues = entry;
    }
    copier->queue = &entry->queue;
    return SLUICE_OK;
}

static sluice_status_t select_allocation(sluice_gpu_copier_t *copier, int64_t address)
{
    sluice_gpu_owner_t owner;
    if (address >= copier->allocation.start && address < copier->allocation.end)
        return SLUICE_OK;
    copier->allocation = (sluice_range_t){};
    copier->queue = nullptr;
    SLUICE_TRY(sluice_gpu_get_owner(copier->component, address, &owner));
    if (owner.device >= 0) {
        SLUICE_TRY(select_queue(copier, owner));
        return sluice_gpu_check(
            copier->component->get_allocation(copier->queue, address, &copier->allocation));
    }
    /* A count that exceeds a GPU allocation ends here, and the host would fault. */
    if (!owner.context && !sluice_is_host_readable(address))
        return sluice_fail(SLUICE_ERR_ARG,
                           "buf, count and datatype include the address %#" PRIx64
                           ", which is neither in a GPU allocation nor in host memory",
                           address);
    int64_t page_start = address & -SLUICE_GPU_PAGE_BYTES;
    copier->allocation = (sluice_range_t){page_start, page_start + SLUICE_GPU_PAGE_BYTES};
    return SLUICE_OK;
}

/* The blocks are in the selected allocation. */
static sluice_status_t submit_blocks(sluice_gpu_copier_t *copier, sluice_blocks_t blocks, char *packed,
                                     int64_t packed_stride)
{
    if (copier->queue) {
        sluice_gpu_copy_t copy = {copier->is_to_gpu, blocks, packed, packed_stride};
        return sluice_gpu_check(copier->component->submit_copy(copier->queue, &copy));
    }
    char *user = sluice_to_pointer(blocks.offset);
    if (copier->is_to_gpu)
        sluice_copy_blocks(user, blocks.stride, packed, packed_stride, blocks.length, blocks.count);
    else
        sluice_copy_blocks(packed, packed_stride, user, blocks.stride, blocks.length, blocks.count);
    return SLUICE_OK;
}

/* A layout merges the extents of adjacent allocations, but a copy may not cross their boundary. */
static sluice_status_t copy_extent(sluice_gpu_copier_t *copier, int64_t address, char *packed, int64_t length)
{
    for (int64_t done = 0, bytes; done < length; done += bytes) {
        SLUICE_TRY(select_allocation(copier, address + done));
        bytes = sluice_min(length - done, copier->allocation.end - address - done);
        SLUICE_TRY(submit_blocks(copier, (sluice_blocks_t){address + done, bytes, 1, 0}, packed + done, 0));
    }
    return SLUICE_OK;
}

/* Takes one copy for each allocation, unless the driver cannot express the stride. */
static sluice_status_t copy_rows(sluice_gpu_copier_t *copier, int64_t address, char *packed, int64_t length,
                                 dimension_t rows)
{
    bool has_valid_stride = rows.stride > 0 && rows.stride >= length && rows.stride <= SLUICE_GPU_STRIDE_MAX;
    for (int64_t row = 0, count; row < rows.count; row += count) {
        int64_t start = address + row * rows.stride;
        char *packed_row = packed + row * rows.packed_stride;
        SLUICE_TRY(select_allocation(copier, start));
        int64_t slack = copier->allocation.end - start - length;
        count = has_valid_stride && slack >= 0 ? sluice_min(rows.count - row, slack / rows.stride + 1) : 1;
        SLUICE_TRY(count == 1 ? copy_extent(copier, start, packed_row, length)
                              : submit_blocks(copier, (sluice_blocks_t){start, length, count, rows.stride},
                                              packed_row, rows.packed_stride));
    }
    return SLUICE_OK;
}

static void reverse_rows(char *packed, int64_t length, dimension_t rows)
{
    char *low = packed, *high = packed + (rows.count - 1) * rows.packed_stride;
    for (; low < high; low += rows.packed_stride, high -= rows.packed_stride)
        for (int64_t i = 0; i < length; i++) {
            char byte = low[i];
            low[i] = high[i];
            high[i] = byte;
        }
}

/* The driver takes no negative stride, so the host reverses such rows. */
static sluice_status_t copy_column(sluice_gpu_copier_t *copier, int64_t address, char *packed, int64_t length,
                                   dimension_t rows)
{
    if (rows.stride >= 0)
        return copy_rows(copier, address, packed, length, rows);
    if (copier->is_to_gpu)
        reverse_rows(packed, length, rows);
    SLUICE_TRY(copy_rows(copier, address + (rows.count - 1) * rows.stride, packed, length,
                         (dimension_t){rows.count, -rows.stride, rows.packed_stride}));
    if (!copier->is_to_gpu) {
        SLUICE_TRY(sluice_gpu_check(sluice_gpu_copier_wait(copier)));
        reverse_rows(packed, length, rows);
    }
    return SLUICE_OK;
}

/* A layout that is tagged with basic types may have many extents and no hole. */
static bool has_no_holes(const sluice_layout_t *layout)
{
    return layout->is_monotonic && layout->end - layout->start == layout->size;
}

/* Copies whole repeats of the layout, once for each of `rows`. Of the nested repeats above an extent, the one
 * with the highest count becomes the rows of its copies, and the others are loops. */
static sluice_status_t copy_repeats(sluice_gpu_copier_t *copier, const sluice_layout_t *layout,
                                    int64_t repeat_count, int64_t origin, char *packed, dimension_t rows)
{
    dimension_t loop = {repeat_count, layout->stride, sluice_layout_get_repeat_size(layout)};
    if (loop.count > rows.count && loop.stride != 0) {
        dimension_t outer_rows = rows;
        rows = loop;
        loop = outer_rows;
    }
    for (int64_t i = 0; i < loop.count; i++)
        for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++) {
            const sluice_layout_t *child = part->child;
            int64_t address = origin + i * loop.stride + part->offset;
            char *packed_part = packed + i * loop.packed_stride + part->position;
            SLUICE_TRY(child && !has_no_holes(child)
                           ? copy_repeats(copier, child, child->count, address, packed_part, rows)
                           : copy_column(copier, address + (child ? child->start : 0), packed_part,
                                         part[1].position - part->position, rows));
        }
    return SLUICE_OK;
}

sluice_status_t sluice_gpu_copier_submit(sluice_gpu_copier_t *copier, const sluice_stream_t *stream,
                                         char *packed, int64_t bytes)
{
    const sluice_layout_t *layout = stream->layout;
    if (has_no_holes(layout))
        return copy_extent(copier, stream->origin + layout->start + stream->position, packed, bytes);
    int64_t repeat_size = sluice_layout_get_repeat_size(layout);
    for (int64_t done = 0, length; done < bytes; done += length) {
        int64_t origin = stream->origin + (stream->position + done) / repeat_size * layout->stride;
        int64_t position = (stream->position + done) % repeat_size;
        if (position == 0 && bytes - done >= repeat_size) {
            length = sluice_round_down(bytes - done, repeat_size);
            SLUICE_TRY(copy_repeats(copier, layout, length / repeat_size, origin, packed + done, single_row));
            continue;
        }
        const sluice_part_t *part = sluice_layout_find_part(layout, position);
        sluice_stream_t child = {part->child ? part->child : &sluice_layout_flat, origin + part->offset,
                                 position - part->position};
        length = sluice_min(bytes - done, part[1].position - position);
        SLUICE_TRY(sluice_gpu_copier_submit(copier, &child, packed + done, length));
    }
    return SLUICE_OK;
}

const char *sluice_gpu_copier_wait(sluice_gpu_copier_t *copier)
{
    const char *last_error = nullptr;
    for (const sluice_gpu_queue_entry_t *entry = copier->queues; entry; entry = entry->next) {
        const char *error = copier->component->wait_for_copies(&entry->queue);
        last_error = error ? error : last_error;
    }
    return last_error;
}

sluice_status_t sluice_gpu_copier_init(sluice_gpu_copier_t *copier, const sluice_gpu_t *component,
                                       bool is_to_gpu, int64_t address)
{
    *copier = (sluice_gpu_copier_t){component, .is_to_gpu = is_to_gpu};
    return select_allocation(copier, address);
}

void sluice_gpu_copier_destroy(sluice_gpu_copier_t *copier)
{
    while (copier->queues) {
        sluice_gpu_queue_entry_t *entry = copier->queues;
        copier->queues = entry->next;
        copier->component->destroy_queue(&entry->queue);
        free(entry);
    }
}
