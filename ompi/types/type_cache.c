#include "ompi/types/type_cache.h"

#include "ompi/host/host.h"
#include "ompi/types/contents.h"
#include "ompi/types/tuning.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdckdint.h>
#include <stdlib.h>

typedef struct {
    sluice_type_map_t map;
    sluice_layout_t *array; /* of any count */
} cache_entry_t;

static int keys[2]; /* without tags, and with */
static atomic_int key_generation;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int delete_attribute(MPI_Datatype, int, void *attribute, void *)
{
    cache_entry_t *entry = attribute;
    sluice_layout_release(entry->map.layout);
    sluice_layout_release(entry->array);
    free(entry);
    return MPI_SUCCESS;
}

static cache_entry_t *find_entry(MPI_Datatype type, bool is_tagged)
{
    cache_entry_t *entry;
    int found = 0;
    PMPI_Type_get_attr(type, keys[is_tagged], &entry, &found);
    return found ? entry : nullptr;
}

static sluice_status_t create_entry(MPI_Datatype type, bool is_tagged, const cache_entry_t **out)
{
    cache_entry_t *entry = calloc(1, sizeof *entry);
    if (!entry)
        return sluice_fail_memory();
    sluice_type_map_t *map = &entry->map;
    sluice_status_t status = sluice_type_decode(type, (sluice_decode_options_t){.is_tagged = is_tagged}, map);
    if (!status)
        status = sluice_layout_tile(map->layout, map->upper - map->lower, &entry->array);
    if (!status && PMPI_Type_set_attr(type, keys[is_tagged], entry) != MPI_SUCCESS)
        status = sluice_fail_memory();
    if (status)
        delete_attribute(type, 0, entry, nullptr);
    else
        *out = entry;
    return status;
}

static sluice_status_t get_entry(MPI_Datatype type, bool is_tagged, const cache_entry_t **entry)
{
    if (key_generation == sluice_host_get_generation() && (*entry = find_entry(type, is_tagged)))
        return SLUICE_OK;
    /* To set the attribute twice would free what another thread is using. */
    pthread_mutex_lock(&lock);
    if (key_generation != sluice_host_get_generation()) {
        for (int i = 0; i < SLUICE_COUNT_OF(keys); i++)
            PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_attribute, &keys[i], nullptr);
        key_generation = sluice_host_get_generation();
    }
    *entry = find_entry(type, is_tagged);
    sluice_status_t status = *entry ? SLUICE_OK : create_entry(type, is_tagged, entry);
    pthread_mutex_unlock(&lock);
    return status;
}

static bool has_few_arguments(MPI_Datatype type)
{
    MPI_Datatype inner = sluice_type_unwrap(type, true);
    sluice_envelope_t envelope = sluice_get_envelope(inner);
    if (inner != type)
        sluice_host_release_type(inner);
    return envelope.integer_count + envelope.address_count + envelope.large_count <
           SLUICE_TYPE_CACHE_MIN_ARGUMENTS;
}

sluice_status_t sluice_type_get_map(MPI_Datatype type, const sluice_datarep_t *datarep,
                                    sluice_type_map_t *map)
{
    sluice_decode_options_t options = {.datarep = datarep->needs_conversion ? datarep : nullptr};
    if (options.datarep || has_few_arguments(type))
        return sluice_type_decode(type, options, map);
    const cache_entry_t *entry;
    SLUICE_TRY(get_entry(type, false, &entry));
    *map = entry->map;
    sluice_layout_retain(map->layout);
    return SLUICE_OK;
}

sluice_status_t sluice_type_get_extent(MPI_Datatype type, const sluice_datarep_t *datarep, int64_t *extent)
{
    sluice_type_map_t map;
    SLUICE_TRY(sluice_type_get_map(type, datarep, &map));
    *extent = map.upper - map.lower;
    sluice_layout_release(map.layout);
    return SLUICE_OK;
}

static sluice_status_t get_converted_size(const sluice_layout_t *layout, const sluice_datarep_t *datarep,
                                          int64_t *size)
{
    const sluice_basic_type_t *basic_type = layout->tag;
    int64_t extent_bytes = sluice_layout_get_repeat_size(layout), total = 0, part_size = 0;
    for (int64_t i = 0; layout->depth > 1 && i < layout->part_count; i++) {
        const sluice_layout_t *child = layout->parts[i].child;
        if (child) {
            SLUICE_TRY(get_converted_size(child, datarep, &part_size));
            total += part_size;
            extent_bytes -= child->size;
        }
    }
    if (extent_bytes > 0) {
        SLUICE_TRY(sluice_datarep_get_element_size(datarep, basic_type, &part_size));
        total += extent_bytes / basic_type->size * part_size;
    }
    *size = total * layout->count;
    return SLUICE_OK;
}

sluice_status_t sluice_type_get_size(MPI_Datatype type, const sluice_datarep_t *datarep, int64_t *size)
{
    if (datarep->needs_conversion) {
        const cache_entry_t *entry;
        SLUICE_TRY(get_entry(type, true, &entry));
        return get_converted_size(entry->map.layout, datarep, size);
    }
    MPI_Count bytes;
    PMPI_Type_size_x(type, &bytes);
    *size = bytes;
    return SLUICE_OK;
}

static sluice_status_t multiply_by_count(int64_t size, int64_t count, int64_t limit, int64_t *bytes)
{
    if (ckd_mul(bytes, size, count) || *bytes > limit)
        return sluice_fail(SLUICE_ERR_ARG,
                           "count %" PRId64 " of a datatype of %" PRId64
                           " bytes exceeds the limit of 2^62 bytes",
                           count, size);
    return SLUICE_OK;
}

sluice_status_t sluice_type_describe_buffer(void *buffer, int64_t count, MPI_Datatype type,
                                            const sluice_datarep_t *datarep, sluice_user_buffer_t *user,
                                            int64_t *file_bytes)
{
    int64_t size = count == 0 ? 0 : datarep->needs_conversion ? -1 : sluice_host_get_contiguous_size(type);
    *user = (sluice_user_buffer_t){buffer, type, sluice_stream_from_buffer(buffer), 0, 0};
    if (size < 0) {
        const cache_entry_t *entry;
        SLUICE_TRY(get_entry(type, datarep->needs_conversion, &entry));
        const sluice_layout_t *layout = entry->map.layout;
        size = layout->size;
        SLUICE_TRY(multiply_by_count(size, count, entry->array->size, &user->bytes));
        user->stream.layout = count == 1 ? layout : entry->array;
        if (datarep->needs_conversion)
            SLUICE_TRY(get_converted_size(layout, datarep, &size));
        else if (sluice_layout_is_contiguous(user->stream.layout))
            user->stream = sluice_stream_from_offset(user->stream.origin + layout->start);
    }
    SLUICE_TRY(multiply_by_count(size, count, SLUICE_OFFSET_MAX, file_bytes));
    if (!datarep->needs_conversion)
        user->bytes = *file_bytes;
    return SLUICE_OK;
}
