/* The entry points that transfer data, with int counts and with large counts. */
#include "mca/io/pmpi/arguments.h"
#include "mca/io/pmpi/entries.h"
#include "mca/io/pmpi/errhandler.h"
#include "mca/io/pmpi/handle.h"
#include "ompi/host/pmpi/requests.h"

/* Inlined, since returns are slow after a small system call. */
SLUICE_INLINE int run_blocking(MPI_File handle, const sluice_call_t *call, MPI_Status *status)
{
    sluice_file_t *file = sluice_get_open_file(handle);
    if (!file)
        return sluice_raise_invalid_file(call->name);
    int64_t bytes = 0;
    int error_class = check_buffer(file, call->count, call->datatype);
    if (error_class == MPI_SUCCESS)
        error_class = sluice_file_transfer(file, call, &bytes);
    sluice_set_status_count(status, bytes);
    return sluice_raise_error(handle, error_class, call->name);
}

static int start_nonblocking(MPI_File handle, const sluice_call_t *call, MPI_Request *request)
{
    sluice_file_t *file = sluice_get_open_file(handle);
    if (!file)
        return sluice_raise_invalid_file(call->name);
    int error_class = request ? check_buffer(file, call->count, call->datatype) : MPI_ERR_REQUEST;
    if (error_class == MPI_SUCCESS)
        error_class = sluice_file_start_transfer(file, call, request);
    return sluice_raise_error(handle, error_class, call->name);
}

static int begin_split(MPI_File handle, const sluice_call_t *call)
{
    sluice_file_t *file = sluice_get_open_file(handle);
    if (!file)
        return sluice_raise_invalid_file(call->name);
    int error_class = check_buffer(file, call->count, call->datatype);
    if (error_class == MPI_SUCCESS)
        error_class = sluice_file_begin_split(file, call);
    return sluice_raise_error(handle, error_class, call->name);
}

static int end_split(MPI_File handle, const char *call_name, int kind, MPI_Status *status)
{
    sluice_file_t *file = sluice_get_open_file(handle);
    if (!file)
        return sluice_raise_invalid_file(call_name);
    int64_t bytes;
    int error_class = sluice_file_end_split(file, call_name, kind, &bytes);
    sluice_set_status_count(status, bytes);
    return sluice_raise_error(handle, error_class, call_name);
}

#define BLOCKING(name, positioning, buffer_t, kind, count_t)                               \
    int sluice_enter_MPI_File_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, count_t), \
                                     MPI_Status *status)                                   \
    {                                                                                      \
        return run_blocking(handle, SLUICE_##positioning##_CALL(name, kind), status);      \
    }

#define NONBLOCKING(name, positioning, buffer_t, kind, count_t)                             \
    int sluice_enter_MPI_File_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, count_t),  \
                                     MPI_Request *request)                                  \
    {                                                                                       \
        return start_nonblocking(handle, SLUICE_##positioning##_CALL(name, kind), request); \
    }

#define BEGIN(name, positioning, buffer_t, kind, count_t)                                  \
    int sluice_enter_MPI_File_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, count_t)) \
    {                                                                                      \
        return begin_split(handle, SLUICE_##positioning##_CALL(name, kind));               \
    }

#define END(name, positioning, buffer_t, kind, count_t)                             \
    int sluice_enter_MPI_File_##name(MPI_File handle, buffer_t, MPI_Status *status) \
    {                                                                               \
        return end_split(handle, "MPI_File_" #name, kind, status);                  \
    }

#define DEFINE(name, form, positioning, buffer_t, kind) form(name, positioning, buffer_t, kind, int)
SLUICE_DATA_ACCESS_CALLS(DEFINE)

#if MPI_VERSION >= 4
#undef END
#define END(...)
#define DEFINE_LARGE(name, form, positioning, buffer_t, kind) \
    form(name##_c, positioning, buffer_t, kind, MPI_Count)
SLUICE_DATA_ACCESS_CALLS(DEFINE_LARGE)
#endif
