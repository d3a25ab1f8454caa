#include "ompi/transfer/access.h"

#include "ompi/transfer/bounce_convert.h"

#include <stdlib.h>

static sluice_status_t convert_elements(sluice_access_t *access, sluice_direction_t direction,
                                        int64_t capacity)
{
    const sluice_datarep_t *datarep = access->file->view.datarep;
    if (access->bounce && direction != SLUICE_MEASURE)
        return sluice_bounce_convert(access->bounce, datarep, direction, &access->memory,
                                     access->conversion_buffer, capacity, &access->converted);
    return sluice_datarep_convert(datarep, direction, &access->memory, access->conversion_buffer, capacity,
                                  &access->converted);
}

sluice_range_t sluice_access_get_range(const sluice_access_t *access)
{
    sluice_batch_t batch;
    sluice_access_get_batch(access, &batch);
    return sluice_batch_get_range(&batch);
}

static sluice_status_t load_conversion_buffer(sluice_access_t *access, int64_t limit, sluice_batch_t *batch)
{
    if (!access->conversion_buffer) {
        access->conversion_buffer_size =
            sluice_min(sluice_max(limit, SLUICE_ELEMENT_SIZE_MAX), access->bytes);
        if (!(access->conversion_buffer = malloc(access->conversion_buffer_size)))
            return sluice_fail_memory();
    }
    batch->memory = sluice_stream_from_buffer(access->conversion_buffer);
    batch->bytes = sluice_min(access->bytes, access->conversion_buffer_size);
    if (access->is_write) {
        SLUICE_TRY(convert_elements(access, SLUICE_ENCODE, batch->bytes));
        batch->bytes = access->converted.file_bytes;
    }
    return SLUICE_OK;
}

static sluice_status_t load_bounce_buffer(sluice_access_t *access, sluice_batch_t *batch)
{
    sluice_packed_t packed;
    SLUICE_TRY(sluice_bounce_load(access->bounce, access->memory.stream.position, 1, &packed));
    batch->memory = sluice_stream_from_buffer(packed.data);
    batch->bytes = packed.size;
    return SLUICE_OK;
}

sluice_status_t sluice_access_load(sluice_access_t *access, int64_t limit, sluice_batch_t *batch)
{
    sluice_access_get_batch(access, batch);
    if (!sluice_access_needs_buffer(access) || access->bytes == 0)
        return SLUICE_OK;
    SLUICE_TRY(access->file->view.datarep->needs_conversion ? load_conversion_buffer(access, limit, batch)
                                                            : load_bounce_buffer(access, batch));
    /* The fbtl may extend the file for bytes_after, so those must follow unless a device fails. */
    if (batch->file.layout->is_monotonic && !(access->is_write && sluice_access_conversion_may_fail(access)))
        batch->bytes_after = access->bytes - batch->bytes;
    return SLUICE_OK;
}

sluice_status_t sluice_access_advance(sluice_access_t *access, const sluice_batch_t *batch, int64_t bytes)
{
    /* A read may end within an element. The next batch then starts with that element again. */
    if (!access->conversion_buffer || bytes == 0)
        access->converted = (sluice_converted_size_t){0, bytes, bytes};
    else if (!access->is_write || bytes < batch->bytes)
        SLUICE_TRY(convert_elements(access, access->is_write ? SLUICE_MEASURE : SLUICE_DECODE, bytes));
    bool is_gpu_read = access->bounce && !access->is_write;
    if (is_gpu_read && !access->conversion_buffer && bytes > 0)
        SLUICE_TRY(sluice_bounce_store(access->bounce, access->memory.stream.position, bytes));
    sluice_user_buffer_advance(&access->memory, &access->converted);
    access->position += access->converted.file_bytes;
    access->bytes_transferred += access->converted.file_bytes;
    access->bytes = bytes < batch->bytes ? 0 : access->bytes - access->converted.file_bytes;
    return is_gpu_read && access->bytes == 0 ? sluice_bounce_flush(access->bounce) : SLUICE_OK;
}

void sluice_access_rewind(sluice_access_t *access, const sluice_access_t *checkpoint)
{
    access->memory = checkpoint->memory;
    access->position = checkpoint->position;
    access->bytes = checkpoint->bytes;
    access->bytes_transferred = checkpoint->bytes_transferred;
}

void sluice_access_release_buffers(sluice_access_t *access)
{
    free(access->conversion_buffer);
    access->conversion_buffer = nullptr;
    if (access->bounce)
        access->memory.stream.position =
            sluice_min(access->memory.stream.position, sluice_bounce_suspend(access->bounce));
}

int64_t sluice_access_end(sluice_access_t *access)
{
    sluice_access_release_buffers(access);
    if (access->bounce)
        sluice_bounce_free(access->bounce);
    access->bounce = nullptr;
    return access->memory.stream.position;
}

static sluice_status_t load_source(void *owner, int64_t limit, sluice_batch_t *batch, bool *is_last)
{
    sluice_access_t *access = owner;
    sluice_status_t status = sluice_access_load(access, limit, batch);
    *is_last = batch->bytes == access->bytes;
    return status;
}

static sluice_status_t advance_source(void *owner, const sluice_batch_t *batch, int64_t bytes)
{
    sluice_access_t *access = owner;
    access->previous_count = access->memory.stream.position;
    return sluice_access_advance(access, batch, bytes);
}

static void retract_source(void *owner)
{
    sluice_access_t *access = owner;
    access->memory.stream.position = access->previous_count;
}

void sluice_access_init_source(sluice_access_t *access, sluice_extent_source_t *source)
{
    *source = (sluice_extent_source_t){access->is_write, access->call_name, access,
                                       load_source,      advance_source,    retract_source};
}
