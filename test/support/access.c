#include "test/support/access.h"
#include "test/support/files.h"
#include "test/support/gpu.h"

const struct access_routine access_routines[] = {
    {"write_at", EXPLICIT, BLOCKING, false},       {"write_at_all", EXPLICIT, BLOCKING, true},
    {"iwrite_at", EXPLICIT, NONBLOCKING, false},   {"iwrite_at_all", EXPLICIT, NONBLOCKING, true},
    {"write_at_all_begin", EXPLICIT, SPLIT, true}, {"write", INDIVIDUAL, BLOCKING, false},
    {"write_all", INDIVIDUAL, BLOCKING, true},     {"iwrite", INDIVIDUAL, NONBLOCKING, false},
    {"iwrite_all", INDIVIDUAL, NONBLOCKING, true}, {"write_all_begin", INDIVIDUAL, SPLIT, true},
};

const struct access_routine shared_routines[] = {
    {"write_shared", SHARED, BLOCKING, false},
    {"iwrite_shared", SHARED, NONBLOCKING, false},
    {"write_ordered", SHARED, BLOCKING, true},
    {"write_ordered_begin", SHARED, SPLIT, true},
};

const struct access_routine basic_routines[] = {
    {"write_at", EXPLICIT, BLOCKING, false},
    {"write_at_all", EXPLICIT, BLOCKING, true},
    {"iwrite_at", EXPLICIT, NONBLOCKING, false},
    {"iwrite_at_all", EXPLICIT, NONBLOCKING, true},
};

/* Calls MPI_File_<i>read<suffix> or MPI_File_<i>write<suffix>. */
#define CALL_ROUTINE(i, suffix, ...)                                                   \
    (access->direction == READ ? MPI_File_##i##read##suffix(access->file, __VA_ARGS__) \
                               : MPI_File_##i##write##suffix(access->file, __VA_ARGS__))
#define BUFFER_ARGS access->buffer, access->count, access->type

static int start_explicit(struct access *access)
{
    if (access->routine->synchronism == SPLIT)
        return CALL_ROUTINE(, _at_all_begin, access->offset, BUFFER_ARGS);
    if (access->routine->synchronism == NONBLOCKING)
        return access->routine->collective
                   ? CALL_ROUTINE(i, _at_all, access->offset, BUFFER_ARGS, &access->request)
                   : CALL_ROUTINE(i, _at, access->offset, BUFFER_ARGS, &access->request);
    return access->routine->collective ? CALL_ROUTINE(, _at_all, access->offset, BUFFER_ARGS, &access->status)
                                       : CALL_ROUTINE(, _at, access->offset, BUFFER_ARGS, &access->status);
}

static int start_individual(struct access *access)
{
    int code = access->offset == AT_POINTER ? MPI_SUCCESS
                                            : MPI_File_seek(access->file, access->offset, MPI_SEEK_SET);
    if (code != MPI_SUCCESS)
        return code;
    if (access->routine->synchronism == SPLIT)
        return CALL_ROUTINE(, _all_begin, BUFFER_ARGS);
    if (access->routine->synchronism == NONBLOCKING)
        return access->routine->collective ? CALL_ROUTINE(i, _all, BUFFER_ARGS, &access->request)
                                           : CALL_ROUTINE(i, , BUFFER_ARGS, &access->request);
    return access->routine->collective ? CALL_ROUTINE(, _all, BUFFER_ARGS, &access->status)
                                       : CALL_ROUTINE(, , BUFFER_ARGS, &access->status);
}

static int start_shared(struct access *access)
{
    if (access->routine->synchronism == SPLIT)
        return CALL_ROUTINE(, _ordered_begin, BUFFER_ARGS);
    if (access->routine->synchronism == NONBLOCKING)
        return CALL_ROUTINE(i, _shared, BUFFER_ARGS, &access->request);
    return access->routine->collective ? CALL_ROUTINE(, _ordered, BUFFER_ARGS, &access->status)
                                       : CALL_ROUTINE(, _shared, BUFFER_ARGS, &access->status);
}

int start_access(struct access *access)
{
    static int (*const start[])(struct access *) = {start_explicit, start_individual, start_shared};
    /* Poison the status, so that one that the library does not set is not mistaken for a count of zero. */
    memset(&access->status, 0x33, sizeof access->status);
    return start[access->routine->positioning](access);
}

int finish_access(struct access *access)
{
    if (access->routine->synchronism == BLOCKING)
        return MPI_SUCCESS;
    if (access->routine->synchronism == NONBLOCKING)
        return MPI_Wait(&access->request, &access->status);
    if (access->routine->positioning == EXPLICIT)
        return CALL_ROUTINE(, _at_all_end, access->buffer, &access->status);
    if (access->routine->positioning == INDIVIDUAL)
        return CALL_ROUTINE(, _all_end, access->buffer, &access->status);
    return CALL_ROUTINE(, _ordered_end, access->buffer, &access->status);
}

int run_access(struct access *access)
{
    int code = start_access(access);
    return code == MPI_SUCCESS ? finish_access(access) : code;
}

const struct access_routine *find_routine(const char *name)
{
    EACH (routine, access_routines)
        if (strcmp(routine->name, name) == 0)
            return routine;
    abort_at(__FILE__, __LINE__, name);
}

int try_transfer(const struct access_routine *routine, enum direction direction, MPI_File file,
                 MPI_Offset offset, void *buffer, int count, MPI_Datatype type, MPI_Count *bytes)
{
    struct access access = {routine, direction, file, offset, buffer, count, type, MPI_REQUEST_NULL, {}};
    int code = test_config.gpu_library ? run_access_on_gpu(&access) : run_access(&access);
    if (bytes)
        *bytes = code == MPI_SUCCESS ? get_status_bytes(&access.status) : 0;
    return code;
}

MPI_Count transfer_data(const struct access_routine *routine, enum direction direction, MPI_File file,
                        MPI_Offset offset, void *buffer, int count, MPI_Datatype type)
{
    MPI_Count bytes;
    REQUIRE_OK(try_transfer(routine, direction, file, offset, buffer, count, type, &bytes));
    return bytes;
}
