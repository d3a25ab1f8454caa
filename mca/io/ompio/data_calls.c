/* The entry points that transfer data. They differ only in their signatures, so a table generates them. */
#include "mca/io/ompio/entry.h"

#include "mca/io/base/call_table.h"

#define BLOCKING(name, positioning, buffer_t, kind)                                                  \
    static int enter_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, sluice_io_count_t),          \
                            MPI_Status *status)                                                      \
    {                                                                                                \
        int64_t bytes;                                                                               \
        int error_class =                                                                            \
            sluice_file_transfer(get_file(handle), SLUICE_##positioning##_CALL(name, kind), &bytes); \
        sluice_host_set_count(status, bytes);                                                        \
        return error_class;                                                                          \
    }

#define NONBLOCKING(name, positioning, buffer_t, kind)                                               \
    static int enter_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, sluice_io_count_t),          \
                            MPI_Request *request)                                                    \
    {                                                                                                \
        return sluice_file_start_transfer(get_file(handle), SLUICE_##positioning##_CALL(name, kind), \
                                          request);                                                  \
    }

#define BEGIN(name, positioning, buffer_t, kind)                                                   \
    static int enter_##name(SLUICE_##positioning##_PARAMETERS(buffer_t, sluice_io_count_t))        \
    {                                                                                              \
        return sluice_file_begin_split(get_file(handle), SLUICE_##positioning##_CALL(name, kind)); \
    }

#define END(name, positioning, buffer_t, kind)                                                      \
    static int enter_##name(MPI_File handle, buffer_t, MPI_Status *status)                          \
    {                                                                                               \
        int64_t bytes;                                                                              \
        int error_class = sluice_file_end_split(get_file(handle), "MPI_File_" #name, kind, &bytes); \
        sluice_host_set_count(status, bytes);                                                       \
        return error_class;                                                                         \
    }

#define DEFINE(name, form, positioning, buffer_t, kind) form(name, positioning, buffer_t, kind)
SLUICE_DATA_ACCESS_CALLS(DEFINE)

void sluice_io_add_data_calls(sluice_io_module_t *module)
{
#define ADD(name, form, positioning, buffer_t, kind) module->io_module_file_##name = enter_##name;
    SLUICE_DATA_ACCESS_CALLS(ADD)
}
