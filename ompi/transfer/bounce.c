#include "ompi/transfer/bounce.h"

#include "ompi/config/config.h"
#include "ompi/transfer/gpu_copy.h"
#include "ompi/transfer/gpu_detect.h"
#include "ompi/transfer/tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Pinning takes milliseconds, so a buffer stays in the pool for the life of the process. */
static struct pool_entry {
    atomic_bool is_in_use;
    char *memory;
} pool[SLUICE_GPU_POOL_BUFFERS];

struct sluice_bounce {
    sluice_gpu_copier_t copier;
    sluice_stream_t stream;
    int64_t stream_size, half_size;
    char *memory;
    struct pool_entry *pool_entry; /* nullptr if the pool was exhausted */
    int current;                   /* the half that the caller uses */
    sluice_range_t positions[2];   /* of the bytes in each half */
    bool is_copying;               /* to or from the other half */
    int64_t failed_position;
};

sluice_status_t sluice_bounce_create(const sluice_stream_t *stream, int64_t bytes, bool is_write,
                                     sluice_bounce_t **bounce)
{
    const sluice_gpu_t *component;
    int64_t address;
    SLUICE_TRY(sluice_gpu_find_memory(stream, bytes, &component, &address));
    if (!component)
        return SLUICE_OK;
    if (!(*bounce = malloc(sizeof **bounce)))
        return sluice_fail_memory();
    int64_t size = sluice_config_get_threshold(sluice_config.gpu_copy_size, SLUICE_GPU_COPY_BYTES);
    **bounce =
        (sluice_bounce_t){.stream = *stream,
                          .stream_size = bytes,
                          .half_size = sluice_round_up(sluice_min(size, SLUICE_GIB), SLUICE_CACHE_LINE),
                          .failed_position = INT64_MAX};
    return sluice_gpu_copier_init(&(*bounce)->copier, component, !is_write, address);
}

/* Maps memory, unless the entry of the pool has it already. */
static sluice_status_t map_memory(sluice_bounce_t *bounce)
{
    if (bounce->pool_entry && (bounce->memory = bounce->pool_entry->memory))
        return SLUICE_OK;
    int64_t size = 2 * bounce->half_size;
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return sluice_fail_errno("mmap failed for a GPU bounce buffer of %" PRId64 " bytes", size);
    madvise(memory, size, MADV_HUGEPAGE);
    bounce->memory = memory;
    if (bounce->pool_entry)
        bounce->pool_entry->memory = memory;
    return SLUICE_OK;
}

/* To wait for the pool could deadlock collective calls. So a call that finds it exhausted copies through
 * pageable memory, which is slower, as does one that cannot pin. */
static sluice_status_t acquire_memory(sluice_bounce_t *bounce)
{
    for (int i = 0; i < SLUICE_COUNT_OF(pool) && !bounce->pool_entry; i++)
        if (!atomic_exchange(&pool[i].is_in_use, true))
            bounce->pool_entry = &pool[i];
    SLUICE_TRY(map_memory(bounce));
    const sluice_gpu_copier_t *copier = &bounce->copier;
    const char *error_message =
        bounce->pool_entry
            ? copier->component->pin_buffer(&copier->queues->queue, bounce->memory, 2 * bounce->half_size)
            : nullptr;
    if (error_message)
        sluice_log_once("GPU copies go through pageable memory: %s", error_message);
    return SLUICE_OK;
}

static char *get_half(const sluice_bounce_t *bounce, int index)
{
    return bounce->memory + index * bounce->half_size;
}

static void discard_other_half(sluice_bounce_t *bounce)
{
    sluice_range_t *positions = &bounce->positions[!bounce->current];
    if (bounce->copier.is_to_gpu)
        bounce->failed_position = sluice_min(bounce->failed_position, positions->start);
    positions->end = positions->start;
}

/* Returns nullptr, or the driver's error message. */
static const char *wait_for_other_half(sluice_bounce_t *bounce)
{
    const char *error_message = bounce->is_copying ? sluice_gpu_copier_wait(&bounce->copier) : nullptr;
    bounce->is_copying = false;
    if (error_message)
        discard_other_half(bounce);
    return error_message;
}

static sluice_status_t copy_other_half(sluice_bounce_t *bounce, int64_t position, int64_t max_bytes)
{
    int64_t bytes = sluice_min(max_bytes, bounce->stream_size - position);
    sluice_stream_t stream = sluice_stream_skip(bounce->stream, position);
    bounce->positions[!bounce->current] = (sluice_range_t){position, position + bytes};
    bounce->is_copying = bytes > 0;
    sluice_status_t status =
        sluice_gpu_copier_submit(&bounce->copier, &stream, get_half(bounce, !bounce->current), bytes);
    if (status)
        discard_other_half(bounce);
    return status;
}

sluice_status_t sluice_bounce_flush(sluice_bounce_t *bounce)
{
    return sluice_gpu_check(wait_for_other_half(bounce));
}

static bool contains_range(sluice_range_t outer, sluice_range_t inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

static sluice_status_t fetch_range(sluice_bounce_t *bounce, sluice_range_t required)
{
    if (contains_range(bounce->positions[bounce->current], required))
        return SLUICE_OK;
    SLUICE_TRY(sluice_bounce_flush(bounce));
    if (!contains_range(bounce->positions[!bounce->current], required)) {
        SLUICE_TRY(copy_other_half(bounce, required.start, bounce->half_size));
        SLUICE_TRY(sluice_bounce_flush(bounce));
    }
    bounce->current = !bounce->current;
    return copy_other_half(bounce, bounce->positions[bounce->current].end, bounce->half_size);
}

sluice_status_t sluice_bounce_load(sluice_bounce_t *bounce, int64_t position, int64_t min_bytes,
                                   sluice_packed_t *packed)
{
    if (!bounce->memory)
        SLUICE_TRY(acquire_memory(bounce));
    if (bounce->copier.is_to_gpu) {
        *packed = (sluice_packed_t){get_half(bounce, bounce->current),
                                    sluice_min(bounce->half_size, bounce->stream_size - position)};
        return SLUICE_OK;
    }
    SLUICE_TRY(fetch_range(
        bounce, (sluice_range_t){position, sluice_min(position + min_bytes, bounce->stream_size)}));
    sluice_range_t positions = bounce->positions[bounce->current];
    *packed = (sluice_packed_t){get_half(bounce, bounce->current) + (position - positions.start),
                                positions.end - position};
    return SLUICE_OK;
}

sluice_status_t sluice_bounce_store(sluice_bounce_t *bounce, int64_t position, int64_t bytes)
{
    SLUICE_TRY(sluice_bounce_flush(bounce));
    bounce->current = !bounce->current;
    return copy_other_half(bounce, position, bytes);
}

int64_t sluice_bounce_suspend(sluice_bounce_t *bounce)
{
    wait_for_other_half(bounce); /* only an access that has already failed leaves a copy that matters */
    if (bounce->pool_entry)
        bounce->pool_entry->is_in_use = false;
    else if (bounce->memory)
        munmap(bounce->memory, 2 * bounce->half_size);
    bounce->pool_entry = nullptr;
    bounce->memory = nullptr;
    bounce->positions[0] = bounce->positions[1] = (sluice_range_t){};
    return bounce->failed_position;
}

void sluice_bounce_free(sluice_bounce_t *bounce)
{
    sluice_bounce_suspend(bounce);
    sluice_gpu_copier_destroy(&bounce->copier);
    free(bounce);
}
