/* The entry points that transfer no data. */
#include "mca/io/ompio/entry.h"

#include "mca/io/base/call_table.h"

static int enter_open(MPI_Comm comm, const char *filename, int amode, struct opal_info_t *info,
                      MPI_File handle)
{
    sluice_file_t *file = nullptr;
    int error_class = sluice_file_open(comm, filename, amode, sluice_io_wrap_info(info), handle, &file);
    handle->f_io_selected_data = (struct mca_io_base_file_t *)file;
    if (file)
        sluice_io_attach_info(handle);
    return error_class;
}

/* Open MPI calls this after a failed open too, and ignores the result, so it invokes the error handler
 * itself. */
static int enter_close(MPI_File handle)
{
    sluice_file_t *file = get_file(handle);
    if (!file)
        return MPI_SUCCESS;
    handle->f_io_selected_data = nullptr;
    sluice_io_detach_info(handle);
    int error_class = sluice_file_close(file);
    if (error_class != MPI_SUCCESS && !sluice_host_is_finalized())
        OMPI_ERRHANDLER_INVOKE(handle, error_class, "MPI_File_close");
    return error_class;
}

static int enter_set_view(MPI_File handle, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                          const char *datarep, struct opal_info_t *info)
{
    bool is_info_applied;
    int error_class = sluice_file_set_view(get_file(handle), disp, etype, filetype, datarep,
                                           sluice_io_wrap_info(info), &is_info_applied);
    if (is_info_applied)
        sluice_io_update_info(handle);
    return error_class;
}

#define DEFINE_FORWARD(name, parameters, check, ...)                            \
    static int enter_##name parameters                                          \
    {                                                                           \
        return sluice_file_##name(get_file(handle) __VA_OPT__(, ) __VA_ARGS__); \
    }
#define DEFINE_QUERY(name, parameters, check, ...)                    \
    static int enter_##name parameters                                \
    {                                                                 \
        return SLUICE_RUN_QUERY(name, get_file(handle), __VA_ARGS__); \
    }
SLUICE_FORWARDED_CALLS(DEFINE_FORWARD, DEFINE_QUERY)

void sluice_io_add_file_calls(sluice_io_module_t *module)
{
#define ADD(name, ...) module->io_module_file_##name = enter_##name;
    module->io_module_file_open = enter_open;
    module->io_module_file_close = enter_close;
    module->io_module_file_set_view = enter_set_view;
    SLUICE_FORWARDED_CALLS(ADD, ADD)
}
