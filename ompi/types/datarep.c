#include "ompi/types/datarep.h"

#include "ompi/types/external32.h"
#include "opal/copy.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

/* MPI_Datarep_conversion_function_c, which the headers of MPI 3 lack. */
typedef int large_conversion_function_t(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);

const sluice_datarep_t sluice_datarep_native = {.name = "native"};
static const sluice_datarep_t internal = {.name = "internal"};
static const sluice_datarep_t external32 = {.name = "external32", .needs_conversion = true};

thread_local int sluice_datarep_callback_depth;

/* MPI has no way to unregister one. */
static sluice_datarep_t *_Atomic registered;

static const sluice_datarep_t *find_datarep(const char *name)
{
    /* Programs written for ROMIO also pass NATIVE. */
    const sluice_datarep_t *const standard[] = {&sluice_datarep_native, &internal, &external32};
    for (const sluice_datarep_t *datarep = registered; datarep; datarep = datarep->next)
        if (strcmp(datarep->name, name) == 0)
            return datarep;
    for (int i = 0; i < SLUICE_COUNT_OF(standard); i++)
        if (strcasecmp(standard[i]->name, name) == 0)
            return standard[i];
    return nullptr;
}

sluice_status_t sluice_datarep_find(const char *name, const sluice_datarep_t **datarep)
{
    const sluice_datarep_t *found = find_datarep(name);
    if (!found)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_DATAREP, "datarep \"%s\" is not registered", name);
    *datarep = found;
    return SLUICE_OK;
}

sluice_status_t sluice_datarep_register(const char *name, void (*read_fn)(), void (*write_fn)(),
                                        bool has_large_counts, MPI_Datarep_extent_function *extent_fn,
                                        void *state)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t length = name ? strlen(name) : 0;
    if (!extent_fn)
        return sluice_fail(SLUICE_ERR_ARG, "dtype_file_extent_fn is NULL");
    if (length == 0 || length >= MPI_MAX_DATAREP_STRING)
        return sluice_fail(SLUICE_ERR_ARG, "datarep name has length %zu; expected 1 to %d", length,
                           MPI_MAX_DATAREP_STRING - 1);
    sluice_datarep_t *datarep = malloc(sizeof *datarep);
    if (!datarep)
        return sluice_fail_memory();
    *datarep = (sluice_datarep_t){"", true, extent_fn, read_fn, write_fn, has_large_counts, .state = state};
    memcpy(datarep->name, name, length + 1);

    pthread_mutex_lock(&lock);
    bool is_duplicate = find_datarep(name) != nullptr;
    if (!is_duplicate) {
        datarep->next = registered;
        registered = datarep;
    }
    pthread_mutex_unlock(&lock);
    if (!is_duplicate)
        return SLUICE_OK;
    free(datarep);
    return sluice_fail(SLUICE_ERR_DUP_DATAREP, "datarep \"%s\" is already registered", name);
}

sluice_status_t sluice_datarep_get_element_size(const sluice_datarep_t *datarep,
                                                const sluice_basic_type_t *type, int64_t *size)
{
    if (!datarep->extent_fn) {
        *size = (int64_t)type->scalar_count * type->external_size;
        return SLUICE_OK;
    }
    int index = sluice_basic_type_get_index(type);
    _Atomic int64_t uncached = 0;
    auto cached = index < 0 ? &uncached : &((sluice_datarep_t *)datarep)->element_sizes[index];
    if (*cached == 0) {
        MPI_Aint extent = 0;
        if (datarep->extent_fn(type->type, &extent, datarep->state) != MPI_SUCCESS || extent <= 0 ||
            extent > SLUICE_ELEMENT_SIZE_MAX)
            return sluice_fail(SLUICE_ERR_CONVERSION,
                               "dtype_file_extent_fn of \"%s\" failed, or returned %td; expected 1 to %d",
                               datarep->name, extent, SLUICE_ELEMENT_SIZE_MAX);
        *cached = extent;
    }
    *size = *cached;
    return SLUICE_OK;
}

static sluice_status_t call_conversion_fn(const sluice_datarep_t *datarep, sluice_direction_t direction,
                                          const sluice_user_buffer_t *user, char *packed,
                                          const sluice_converted_size_t *sizes)
{
    bool is_write = direction == SLUICE_ENCODE;
    auto convert = is_write ? datarep->write_fn : datarep->read_fn;
    if (!convert && sizes->file_bytes != sizes->memory_bytes)
        return sluice_fail(SLUICE_ERR_CONVERSION, "MPI_CONVERSION_FN_NULL requires native sizes in the file");
    if (!convert) {
        sluice_stream_t file = sluice_stream_from_buffer(packed);
        sluice_copy(is_write ? &file : &user->stream, is_write ? &user->stream : &file, sizes->file_bytes);
        return SLUICE_OK;
    }
    sluice_datarep_callback_depth++;
    int result =
        datarep->has_large_counts
            ? ((large_conversion_function_t *)convert)(user->buffer, user->type, sizes->element_count, packed,
                                                       user->elements_before, datarep->state)
            : ((MPI_Datarep_conversion_function *)convert)(user->buffer, user->type,
                                                           (int)sizes->element_count, packed,
                                                           user->elements_before, datarep->state);
    sluice_datarep_callback_depth--;
    if (result != MPI_SUCCESS)
        return sluice_fail(SLUICE_ERR_CONVERSION, "%s_conversion_fn of datarep \"%s\" returned %d",
                           is_write ? "write" : "read", datarep->name, result);
    return SLUICE_OK;
}

/* Returns the next blocks whose elements fit in `capacity` bytes of the file; perhaps none. */
static sluice_status_t peek_blocks(const sluice_datarep_t *datarep, sluice_cursor_t *cursor, int64_t bytes,
                                   int64_t capacity, sluice_blocks_t *blocks, sluice_converted_size_t *sizes)
{
    *blocks = sluice_cursor_peek(cursor, bytes);
    const sluice_basic_type_t *type = sluice_cursor_get_tag(cursor);
    int64_t size, count = blocks->length * blocks->count / type->size;
    SLUICE_TRY(sluice_datarep_get_element_size(datarep, type, &size));
    if (count * size > capacity) {
        int64_t limit = capacity / size * type->size;
        *blocks = limit == 0 ? (sluice_blocks_t){} : sluice_cursor_peek(cursor, limit);
        count = blocks->length * blocks->count / type->size;
    }
    *sizes = (sluice_converted_size_t){count, count * type->size, count * size};
    return SLUICE_OK;
}

sluice_status_t sluice_datarep_convert(const sluice_datarep_t *datarep, sluice_direction_t direction,
                                       const sluice_user_buffer_t *user, char *packed, int64_t capacity,
                                       sluice_converted_size_t *converted)
{
    *converted = (sluice_converted_size_t){};
    if (capacity == 0)
        return SLUICE_OK;
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &user->stream);
    while (converted->memory_bytes < user->bytes) {
        sluice_blocks_t blocks;
        sluice_converted_size_t step;
        SLUICE_TRY(peek_blocks(datarep, &cursor, user->bytes - converted->memory_bytes,
                               capacity - converted->file_bytes, &blocks, &step));
        if (step.element_count == 0)
            break;
        if (direction != SLUICE_MEASURE && !datarep->extent_fn)
            SLUICE_TRY(sluice_external32_convert(sluice_cursor_get_tag(&cursor), direction == SLUICE_ENCODE,
                                                 blocks, packed + converted->file_bytes));
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
        converted->element_count += step.element_count;
        converted->memory_bytes += step.memory_bytes;
        converted->file_bytes += step.file_bytes;
    }
    if (direction != SLUICE_MEASURE && datarep->extent_fn && converted->element_count > 0)
        return call_conversion_fn(datarep, direction, user, packed, converted);
    return SLUICE_OK;
}
