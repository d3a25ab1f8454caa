#include "ompi/write_behind/buffer.h"

#include "mca/fbtl/fbtl.h"
#include "ompi/write_behind/tuning.h"
#include "opal/copy.h"

#include <inttypes.h>
#include <sys/mman.h>

typedef sluice_buffered_extent_t extent_t;

enum { EXTENT_LENGTH_MAX = (1 << 24) - 1 };

sluice_status_t sluice_write_buffer_create(sluice_write_buffer_t *buffer, int64_t size)
{
    size = sluice_round_down(size, sizeof(int64_t));
    char *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return sluice_fail_errno("mmap failed for a buffer of %" PRId64 " bytes", size);
    int64_t batch_extents = sluice_divide_up(size, SLUICE_BUFFER_BYTES_PER_BATCH_EXTENT);
    *buffer = (sluice_write_buffer_t){(sluice_part_t *)memory, size, batch_extents,
                                      memory + sizeof(sluice_part_t[2]) * (batch_extents + 1),
                                      .index = (extent_t *)(memory + size) - 1};
    /* Huge pages are faster to fault in, but a few small writes should not pay for one. */
    int64_t start = sluice_round_up(sluice_to_address(buffer->data) + SLUICE_MIB, SLUICE_FOLIO_MAX);
    int64_t end = sluice_round_down(sluice_to_address(buffer->index) - SLUICE_MIB, SLUICE_FOLIO_MAX);
    if (start < end)
        madvise(sluice_to_pointer(start), end - start, MADV_HUGEPAGE);
    return SLUICE_OK;
}

void sluice_write_buffer_destroy(sluice_write_buffer_t *buffer)
{
    if (buffer->parts)
        munmap(buffer->parts, buffer->size);
    *buffer = (sluice_write_buffer_t){};
}

static int64_t get_end(const extent_t *extent)
{
    return extent->offset + (int64_t)extent->length;
}

static bool precedes(const extent_t *extent, const sluice_buffer_owner_t *owner, int64_t offset)
{
    if (extent->owner == owner)
        return extent->offset < offset;
    return extent->owner->id == owner->id ? (uintptr_t)extent->owner < (uintptr_t)owner
                                          : extent->owner->id < owner->id;
}

/* Returns the bytes that fit. Below the index, there must be space for the sort and for the heap of a sweep.
 */
SLUICE_INLINE int64_t add_extent(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner,
                                 int64_t offset, int64_t length)
{
    int64_t count = buffer->extent_count;
    extent_t *last = buffer->index + 1 - count; /* if there is one */
    bool is_ordered =
        count == 0 || (last->owner == owner ? get_end(last) <= offset : precedes(last, owner, 0));
    int64_t slot_count = buffer->may_overlap || !is_ordered ? 2 * (count + 1) : count + 2;
    int64_t capacity = (char *)(buffer->index + 1) - buffer->data - buffer->data_bytes -
                       slot_count * (int64_t)sizeof(extent_t);
    length = sluice_min(sluice_min(length, capacity), EXTENT_LENGTH_MAX);
    if (length <= 0)
        return 0;
    if (count > 0 && last->owner == owner && get_end(last) == offset &&
        (int64_t)last->position + (int64_t)last->length == buffer->data_bytes &&
        (int64_t)last->length + length <= EXTENT_LENGTH_MAX) {
        last->length += length;
    } else {
        buffer->index[-count] = (extent_t){owner, offset, buffer->data_bytes, length};
        buffer->extent_count++;
        buffer->sorted_count += is_ordered && buffer->sorted_count == count;
        buffer->may_overlap |= !is_ordered;
    }
    buffer->data_bytes += length;
    return length;
}

static void extend_range(sluice_range_t *range, int64_t start, int64_t end)
{
    range->start = range->end > 0 ? sluice_min(range->start, start) : start;
    range->end = sluice_max(range->end, end);
}

static void add_extents(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner,
                        const sluice_batch_t *batch, sluice_range_t *range)
{
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &batch->file);
    for (int64_t remaining_bytes = batch->bytes; remaining_bytes > 0;) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, remaining_bytes);
        for (int64_t i = 0; i < blocks.count; i++) {
            int64_t offset = blocks.offset + i * blocks.stride;
            int64_t length = add_extent(buffer, owner, offset, blocks.length);
            if (length > 0)
                extend_range(range, offset, offset + length);
            if (length < blocks.length)
                return;
        }
        remaining_bytes -= blocks.count * blocks.length;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
}

int64_t sluice_write_buffer_append(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner,
                                   const sluice_batch_t *batch, sluice_range_t *range)
{
    int64_t position = buffer->data_bytes, offset = sluice_batch_get_start(batch);
    if (batch->file.layout != &sluice_layout_flat)
        add_extents(buffer, owner, batch, range);
    else if (add_extent(buffer, owner, offset, batch->bytes))
        extend_range(range, offset, offset + buffer->data_bytes - position);
    sluice_stream_t destination = sluice_stream_from_buffer(buffer->data + position);
    sluice_copy(&destination, &batch->memory, buffer->data_bytes - position);
    return buffer->data_bytes - position;
}

static extent_t *get_scratch(const sluice_write_buffer_t *buffer)
{
    return buffer->index - buffer->extent_count;
}

/* Returns the index after the ordered run that starts at `start`. */
static int64_t find_run_end(const extent_t *extents, int64_t start, int64_t count)
{
    int64_t end = sluice_min(start + 1, count);
    while (end < count && !precedes(&extents[-end], extents[1 - end].owner, extents[1 - end].offset))
        end++;
    return end;
}

/* A natural merge sort: writes mostly come in a few ordered runs, and qsort would allocate. */
static void sort_extents(sluice_write_buffer_t *buffer)
{
    extent_t *from = buffer->index, *to = get_scratch(buffer);
    int64_t count = buffer->extent_count;
    if (buffer->sorted_count == count)
        return;
    while (find_run_end(from, 0, count) < count) {
        for (int64_t next = 0; next < count;) {
            int64_t left = next, middle = find_run_end(from, left, count), right = middle;
            for (int64_t end = find_run_end(from, middle, count); next < end; next++) {
                bool takes_right =
                    left == middle ||
                    (right < end && precedes(&from[-right], from[-left].owner, from[-left].offset));
                to[-next] = from[takes_right ? -right++ : -left++];
            }
        }
        extent_t *merged = to;
        to = from;
        from = merged;
    }
    memmove(buffer->index + 1 - count, from + 1 - count, count * sizeof *from);
    buffer->sorted_count = count;
}

/* The index of the first extent that does not precede `owner` and `offset`. */
static int64_t find_extent(const sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner,
                           int64_t offset)
{
    int64_t low = 0;
    for (int64_t high = buffer->extent_count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (precedes(&buffer->index[-middle], owner, offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sluice_sweep_start(sluice_sweep_t *sweep, sluice_write_buffer_t *buffer,
                        const sluice_buffer_owner_t *owner)
{
    sort_extents(buffer);
    sweep->buffer = buffer;
    sweep->next_index = find_extent(buffer, owner, 0);
    sweep->end_index = find_extent(buffer, owner, INT64_MAX);
    sweep->offset = sweep->heap_size = 0;
}

void sluice_write_buffer_remove(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner)
{
    sluice_sweep_t sweep;
    sluice_sweep_start(&sweep, buffer, owner);
    int64_t removed_count = sweep.end_index - sweep.next_index;
    extent_t *lowest = get_scratch(buffer) + 1;
    memmove(lowest + removed_count, lowest, (buffer->extent_count - sweep.end_index) * sizeof *lowest);
    buffer->sorted_count = buffer->extent_count -= removed_count;
    if (buffer->extent_count == 0) {
        buffer->data_bytes = 0;
        buffer->may_overlap = false;
    }
}

const sluice_buffer_owner_t *sluice_write_buffer_get_last_owner(sluice_write_buffer_t *buffer)
{
    sort_extents(buffer);
    return buffer->index[1 - buffer->extent_count].owner;
}

static void push_extent(sluice_sweep_t *sweep, extent_t *heap, extent_t extent)
{
    int64_t index = sweep->heap_size++;
    for (; index > 0 && heap[-((index - 1) / 2)].position < extent.position; index = (index - 1) / 2)
        heap[-index] = heap[-((index - 1) / 2)];
    heap[-index] = extent;
}

static void pop_extent(sluice_sweep_t *sweep, extent_t *heap)
{
    int64_t index = 0, size = --sweep->heap_size;
    for (int64_t child; (child = 2 * index + 1) < size; index = child) {
        child += child + 1 < size && heap[-child - 1].position > heap[-child].position;
        if (heap[-child].position < heap[-size].position)
            break;
        heap[-index] = heap[-child];
    }
    heap[-index] = heap[-size];
}

/* Moves the sweep to its next byte, and returns the latest extent that has it; nullptr at the end. */
static const extent_t *find_next_byte(sluice_sweep_t *sweep)
{
    const extent_t *index = sweep->buffer->index;
    extent_t *heap = get_scratch(sweep->buffer);
    while (sweep->heap_size > 0 && get_end(heap) <= sweep->offset)
        pop_extent(sweep, heap);
    if (sweep->heap_size == 0 && sweep->next_index < sweep->end_index)
        sweep->offset = index[-sweep->next_index].offset;
    while (sweep->next_index < sweep->end_index && index[-sweep->next_index].offset == sweep->offset)
        push_extent(sweep, heap, index[-sweep->next_index++]);
    return sweep->heap_size > 0 ? heap : nullptr;
}

/* Appends to a list of parts, whose entry after the last holds the total size. */
static void add_part(sluice_part_t *parts, int64_t *count, int64_t offset, int64_t length)
{
    int64_t size = parts[*count].position;
    if (*count == 0 || parts[*count - 1].offset + size - parts[*count - 1].position != offset)
        parts[(*count)++] = (sluice_part_t){offset, size, nullptr};
    parts[*count].position = size + length;
}

static sluice_stream_t make_stream(sluice_layout_t *layout, sluice_part_t *parts, int64_t count,
                                   int64_t origin)
{
    if (count <= 1)
        return sluice_stream_from_offset(origin + parts->offset);
    sluice_layout_init_extents(layout, parts, count);
    return (sluice_stream_t){layout, origin, 0};
}

bool sluice_sweep_next(sluice_sweep_t *sweep, sluice_batch_t *batch)
{
    const sluice_write_buffer_t *buffer = sweep->buffer;
    sluice_part_t *file_parts = buffer->parts, *memory_parts = file_parts + buffer->batch_extents + 1;
    int64_t file_count = 0, memory_count = 0;
    const extent_t *extent;
    *file_parts = *memory_parts = (sluice_part_t){};
    while ((extent = find_next_byte(sweep)) && sluice_max(file_count, memory_count) < buffer->batch_extents) {
        int64_t start = sweep->offset;
        sweep->offset = get_end(extent);
        if (sweep->next_index < sweep->end_index)
            sweep->offset = sluice_min(sweep->offset, buffer->index[-sweep->next_index].offset);
        add_part(file_parts, &file_count, start, sweep->offset - start);
        add_part(memory_parts, &memory_count, (int64_t)extent->position + start - extent->offset,
                 sweep->offset - start);
    }
    *batch = (sluice_batch_t){
        true, make_stream(&sweep->file_layout, file_parts, file_count, 0),
        make_stream(&sweep->memory_layout, memory_parts, memory_count, sluice_to_address(buffer->data)),
        .bytes = file_parts[file_count].position};
    return extent;
}
