/* Data representations: native, internal, external32, and those that the program registers. */
#pragma once

#include "ompi/types/basic_types.h"
#include "opal/stream.h"

#include <stdatomic.h>

enum { SLUICE_ELEMENT_SIZE_MAX = 4096 }; /* bytes, in a user's representation */

typedef struct sluice_datarep {
    char name[MPI_MAX_DATAREP_STRING];
    bool needs_conversion;
    /* Only in a registered one: */
    MPI_Datarep_extent_function *extent_fn;
    void (*read_fn)(), (*write_fn)(); /* either may be nullptr, for a plain copy */
    bool has_large_counts;            /* their parameter `count` is an MPI_Count */
    void *state;
    _Atomic int64_t element_sizes[SLUICE_BASIC_TYPES_MAX]; /* cached results of `extent_fn` */
    struct sluice_datarep *next;
} sluice_datarep_t;

extern const sluice_datarep_t sluice_datarep_native;

/* How many of the user's conversion functions this thread is within. */
extern thread_local int sluice_datarep_callback_depth;

sluice_status_t sluice_datarep_register(const char *name, void (*read_fn)(), void (*write_fn)(),
                                        bool has_large_counts, MPI_Datarep_extent_function *extent_fn,
                                        void *state);
sluice_status_t sluice_datarep_find(const char *name, const sluice_datarep_t **datarep);

/* The bytes that an element takes in the file. */
sluice_status_t sluice_datarep_get_element_size(const sluice_datarep_t *datarep,
                                                const sluice_basic_type_t *type, int64_t *size);

/* The elements of a user's buffer that are yet to be converted. */
typedef struct {
    void *buffer;
    MPI_Datatype type;
    sluice_stream_t stream; /* tagged with basic types */
    int64_t bytes;          /* left in the stream */
    int64_t elements_before;
} sluice_user_buffer_t;

typedef enum { SLUICE_MEASURE, SLUICE_ENCODE, SLUICE_DECODE } sluice_direction_t;

typedef struct {
    int64_t element_count, memory_bytes, file_bytes;
} sluice_converted_size_t;

static inline void sluice_user_buffer_advance(sluice_user_buffer_t *user,
                                              const sluice_converted_size_t *sizes)
{
    user->stream.position += sizes->memory_bytes;
    user->bytes -= sizes->memory_bytes;
    user->elements_before += sizes->element_count;
}

/* Converts as many whole elements as `capacity` bytes at `packed` hold. It does not advance `user`. */
sluice_status_t sluice_datarep_convert(const sluice_datarep_t *datarep, sluice_direction_t direction,
                                       const sluice_user_buffer_t *user, char *packed, int64_t capacity,
                                       sluice_converted_size_t *converted);
