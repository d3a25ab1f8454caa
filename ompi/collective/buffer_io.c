#include "ompi/collective/buffer_io.h"

#include "ompi/collective/tuning.h"
#include "ompi/storage/transfer.h"

/* The message is pending in this thread, which may be the worker, so it is reported here. */
static void record_error(sluice_collective_buffer_t *buffer, sluice_status_t status)
{
    if (status)
        sluice_error_report(buffer->file->path, buffer->call_name);
    buffer->status = sluice_keep_first_error(buffer->status, status);
}

/* Transfers `bytes` of a layout whose offsets are relative to data[offset]. Returns the bytes transferred. */
SLUICE_INLINE int64_t transfer_data(sluice_collective_buffer_t *buffer, bool is_write,
                                    const sluice_layout_t *layout, int64_t offset, int64_t bytes)
{
    sluice_batch_t batch = {is_write,
                            {layout, buffer->origin + offset, 0},
                            {layout, sluice_to_address(buffer->data + offset), 0},
                            .bytes = bytes};
    int64_t bytes_transferred;
    record_error(buffer, SLUICE_TIMED(buffer->file->record, SLUICE_OP_AGGREGATOR_IO, bytes,
                                      sluice_backend_transfer(&buffer->file->backend, &batch, false,
                                                              &bytes_transferred)));
    return bytes_transferred;
}

static void read_range(sluice_task_t *task)
{
    sluice_collective_buffer_t *buffer = (sluice_collective_buffer_t *)task;
    int64_t start = buffer->range.start - buffer->origin, length = sluice_range_get_length(buffer->range);
    buffer->valid_bytes = start + transfer_data(buffer, false, &sluice_layout_flat, start, length);
}

/* The first bit from `index` that equals `value`; or `end`. */
static int64_t find_bit(const uint64_t *bits, int64_t index, int64_t end, bool value)
{
    for (; index < end; index = (index | 63) + 1) {
        uint64_t word = (value ? bits[index / 64] : ~bits[index / 64]) >> index % 64;
        if (word)
            return sluice_min(index + __builtin_ctzll(word), end);
    }
    return end;
}

/* Writes one batch of the covered extents from `index`. Returns the index after them. */
static int64_t write_extents(sluice_collective_buffer_t *buffer, int64_t index, int64_t end)
{
    sluice_builder_t builder = {};
    for (int i = 0; i < SLUICE_BUFFER_EXTENTS_PER_BATCH && index < end; i++) {
        int64_t start = find_bit(buffer->coverage, index, end, true);
        index = find_bit(buffer->coverage, start, end, false);
        sluice_builder_add_extent(&builder, start, index - start);
    }
    sluice_layout_t *extents = nullptr;
    record_error(buffer, sluice_builder_finish(&builder, &extents));
    if (!buffer->status)
        transfer_data(buffer, true, extents, 0, extents->size);
    sluice_layout_release(extents);
    return index;
}

static void write_covered_bytes(sluice_task_t *task)
{
    sluice_collective_buffer_t *buffer = (sluice_collective_buffer_t *)task;
    int64_t start = buffer->range.start - buffer->origin, end = buffer->range.end - buffer->origin;
    int64_t index = find_bit(buffer->coverage, start, end, false);
    if (!buffer->status)
        transfer_data(buffer, true, &sluice_layout_flat, start, index - start);
    while (index < end && !buffer->status)
        index = write_extents(buffer, index, end);
    memset(buffer->coverage + start / 64, 0, (sluice_divide_up(end, 64) - start / 64) * sizeof(uint64_t));
}

static void start_task(sluice_collective_buffer_t *buffer, void (*run)(sluice_task_t *), bool may_overlap)
{
    buffer->task.run = run;
    if (may_overlap && sluice_range_get_length(buffer->range) > SLUICE_BUFFER_WORKER_MIN_BYTES)
        sluice_worker_submit(&buffer->task);
    else
        run(&buffer->task);
}

void sluice_collective_buffer_read(sluice_collective_buffer_t *buffer)
{
    start_task(buffer, read_range, true);
}

void sluice_collective_buffer_write(sluice_collective_buffer_t *buffer, bool may_overlap)
{
    start_task(buffer, write_covered_bytes, may_overlap);
}
