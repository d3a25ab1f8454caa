/* The tables from which both front ends generate their entry points. */
#pragma once

#include "ompi/api/sluice_api.h"

/* The 34 data access calls. Each row is X(name, form, positioning, buffer type, kind). */
/* clang-format off */
#define SLUICE_CALLS_OF(X, verb, direction, buffer_t) \
    X(verb,                 BLOCKING,    POINTER, buffer_t, (direction)) \
    X(verb##_at,            BLOCKING,    OFFSET,  buffer_t, (direction) | SLUICE_EXPLICIT_OFFSET) \
    X(verb##_all,           BLOCKING,    POINTER, buffer_t, (direction) | SLUICE_COLLECTIVE) \
    X(verb##_at_all,        BLOCKING,    OFFSET,  buffer_t, (direction) | SLUICE_AT_ALL) \
    X(verb##_shared,        BLOCKING,    POINTER, buffer_t, (direction) | SLUICE_SHARED_POINTER) \
    X(verb##_ordered,       BLOCKING,    POINTER, buffer_t, (direction) | SLUICE_ORDERED) \
    X(i##verb,              NONBLOCKING, POINTER, buffer_t, (direction)) \
    X(i##verb##_at,         NONBLOCKING, OFFSET,  buffer_t, (direction) | SLUICE_EXPLICIT_OFFSET) \
    X(i##verb##_all,        NONBLOCKING, POINTER, buffer_t, (direction) | SLUICE_COLLECTIVE) \
    X(i##verb##_at_all,     NONBLOCKING, OFFSET,  buffer_t, (direction) | SLUICE_AT_ALL) \
    X(i##verb##_shared,     NONBLOCKING, POINTER, buffer_t, (direction) | SLUICE_SHARED_POINTER) \
    X(verb##_all_begin,     BEGIN,       POINTER, buffer_t, (direction) | SLUICE_COLLECTIVE) \
    X(verb##_at_all_begin,  BEGIN,       OFFSET,  buffer_t, (direction) | SLUICE_AT_ALL) \
    X(verb##_ordered_begin, BEGIN,       POINTER, buffer_t, (direction) | SLUICE_ORDERED) \
    X(verb##_all_end,       END,         POINTER, buffer_t, (direction) | SLUICE_COLLECTIVE) \
    X(verb##_at_all_end,    END,         POINTER, buffer_t, (direction) | SLUICE_AT_ALL) \
    X(verb##_ordered_end,   END,         POINTER, buffer_t, (direction) | SLUICE_ORDERED)
/* clang-format on */

#define SLUICE_AT_ALL (SLUICE_EXPLICIT_OFFSET | SLUICE_COLLECTIVE)
#define SLUICE_DATA_ACCESS_CALLS(X) \
    SLUICE_CALLS_OF(X, read, SLUICE_READ, void *) SLUICE_CALLS_OF(X, write, SLUICE_WRITE, const void *)

/* For each positioning: the leading parameters of a call, and the sluice_call_t that they make. */
#define SLUICE_POINTER_PARAMETERS(buffer_t, count_t) \
    MPI_File handle, buffer_t buffer, count_t count, MPI_Datatype type
#define SLUICE_OFFSET_PARAMETERS(buffer_t, count_t) \
    MPI_File handle, MPI_Offset offset, buffer_t buffer, count_t count, MPI_Datatype type
#define SLUICE_POINTER_CALL(name, kind) \
    (&(sluice_call_t){"MPI_File_" #name, kind, 0, count, (void *)buffer, type})
#define SLUICE_OFFSET_CALL(name, kind) \
    (&(sluice_call_t){"MPI_File_" #name, kind, offset, count, (void *)buffer, type})

/* The calls that are sluice_file_<name> and nothing else. Each row is FORWARD(name, (parameters), check,
 * arguments) or QUERY(the same). `check` gives an error class, for a front end whose host checks nothing. */
/* clang-format off */
#define SLUICE_FORWARDED_CALLS(FORWARD, QUERY) \
    FORWARD(set_size, (MPI_File handle, MPI_Offset size), MPI_SUCCESS, size) \
    FORWARD(preallocate, (MPI_File handle, MPI_Offset size), MPI_SUCCESS, size) \
    FORWARD(sync, (MPI_File handle), MPI_SUCCESS) \
    FORWARD(get_amode, (MPI_File handle, int *amode), check_pointer(amode), amode) \
    FORWARD(get_atomicity, (MPI_File handle, int *flag), check_pointer(flag), flag) \
    FORWARD(set_atomicity, (MPI_File handle, int flag), MPI_SUCCESS, flag) \
    FORWARD(seek, (MPI_File handle, MPI_Offset offset, int whence), check_whence(whence), offset, whence) \
    FORWARD(seek_shared, (MPI_File handle, MPI_Offset offset, int whence), check_whence(whence), \
            offset, whence) \
    QUERY(get_size, (MPI_File handle, MPI_Offset *result), MPI_SUCCESS, &value) \
    QUERY(get_position, (MPI_File handle, MPI_Offset *result), MPI_SUCCESS, &value) \
    QUERY(get_position_shared, (MPI_File handle, MPI_Offset *result), MPI_SUCCESS, &value) \
    QUERY(get_byte_offset, (MPI_File handle, MPI_Offset offset, MPI_Offset *result), MPI_SUCCESS, \
          offset, &value) \
    QUERY(get_type_extent, (MPI_File handle, MPI_Datatype type, MPI_Aint *result), check_type(type), \
          type, &value) \
    QUERY(get_view, (MPI_File handle, MPI_Offset *result, MPI_Datatype *etype, MPI_Datatype *filetype, \
                     char *datarep), etype && filetype ? check_pointer(datarep) : MPI_ERR_ARG, \
          &value, etype, filetype, datarep)
/* clang-format on */

/* Calls a query with a 64-bit `value`, and stores that in its parameter `result`. */
#define SLUICE_RUN_QUERY(name, ...)                        \
    ({                                                     \
        int64_t value = 0;                                 \
        int query_class = sluice_file_##name(__VA_ARGS__); \
        *result = value;                                   \
        query_class;                                       \
    })
