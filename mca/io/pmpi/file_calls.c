/* The entry points that transfer no data. */
#include "mca/io/pmpi/arguments.h"
#include "mca/io/pmpi/entries.h"
#include "mca/io/pmpi/errhandler.h"
#include "mca/io/pmpi/handle.h"
#include "mca/io/pmpi/info.h"

static int open_file(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *result)
{
    int is_intercomm = false;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_intercomm) || is_intercomm)
        return MPI_ERR_COMM;
    if (!filename || !result)
        return filename ? MPI_ERR_ARG : MPI_ERR_BAD_FILE;
    *result = MPI_FILE_NULL;
    sluice_handle_t *handle = sluice_handle_create();
    if (!handle) {
        /* An invalid access mode makes the open fail on the other ranks too. */
        sluice_file_open(comm, filename, 0, sluice_wrap_info(&info), MPI_FILE_NULL, &(sluice_file_t *){});
        return MPI_ERR_NO_MEM;
    }
    int error_class =
        sluice_file_open(comm, filename, amode, sluice_wrap_info(&info), (MPI_File)handle, &handle->file);
    if (error_class == MPI_SUCCESS) {
        handle->errhandler = sluice_errhandler_get_default();
        *result = (MPI_File)handle;
    } else {
        sluice_handle_free(handle);
    }
    return error_class;
}

int sluice_enter_MPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info,
                               MPI_File *result)
{
    return sluice_raise_error(MPI_FILE_NULL, open_file(comm, filename, amode, info, result), "MPI_File_open");
}

int sluice_enter_MPI_File_close(MPI_File *pointer)
{
    sluice_file_t *file = pointer ? sluice_get_open_file(*pointer) : nullptr;
    if (!file)
        return sluice_raise_invalid_file("MPI_File_close");
    sluice_handle_t *handle = (sluice_handle_t *)*pointer;
    handle->file = nullptr;
    int error_class = sluice_raise_error(*pointer, sluice_file_close(file), "MPI_File_close");
    PMPI_Errhandler_free(&handle->errhandler);
    sluice_handle_free(handle);
    *pointer = MPI_FILE_NULL;
    return error_class;
}

int sluice_enter_MPI_File_delete(const char *filename, MPI_Info)
{
    return sluice_raise_error(MPI_FILE_NULL, filename ? sluice_file_delete(filename) : MPI_ERR_BAD_FILE,
                              "MPI_File_delete");
}

int sluice_enter_MPI_Register_datarep(const char *name, MPI_Datarep_conversion_function *read_fn,
                                      MPI_Datarep_conversion_function *write_fn,
                                      MPI_Datarep_extent_function *extent_fn, void *state)
{
    int error_class = sluice_register_datarep("sluice", name, (void (*)())read_fn, (void (*)())write_fn,
                                              false, extent_fn, state);
    return sluice_raise_error(MPI_FILE_NULL, error_class, "MPI_Register_datarep");
}

static int set_view(sluice_file_t *file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                    const char *datarep, MPI_Info info)
{
    if (check_committed_type(file, etype) || check_committed_type(file, filetype))
        return MPI_ERR_TYPE;
    if (!datarep)
        return MPI_ERR_UNSUPPORTED_DATAREP;
    return sluice_file_set_view(file, disp, etype, filetype, datarep, sluice_wrap_info(&info), &(bool){});
}

static int set_info(sluice_file_t *file, MPI_Info info)
{
    sluice_file_set_info(file, sluice_wrap_info(&info));
    return MPI_SUCCESS;
}

/* Defines a call on the open `file`. It evaluates `action` unless `check` is an error class. */
#define DEFINE_CALL(name, parameters, check, action)                                                \
    int sluice_enter_MPI_File_##name parameters                                                     \
    {                                                                                               \
        sluice_file_t *file = sluice_get_open_file(handle);                                         \
        if (!file)                                                                                  \
            return sluice_raise_invalid_file("MPI_File_" #name);                                    \
        int error_class = (check);                                                                  \
        return sluice_raise_error(handle, error_class ? error_class : (action), "MPI_File_" #name); \
    }

/* clang-format off */
DEFINE_CALL(set_view, (MPI_File handle, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                       const char *datarep, MPI_Info info),
            MPI_SUCCESS, set_view(file, disp, etype, filetype, datarep, info))
DEFINE_CALL(set_info, (MPI_File handle, MPI_Info info), MPI_SUCCESS, set_info(file, info))
DEFINE_CALL(get_info, (MPI_File handle, MPI_Info *info), check_pointer(info),
            sluice_file_create_info(file, info))
DEFINE_CALL(get_group, (MPI_File handle, MPI_Group *group), check_pointer(group),
            PMPI_Comm_group(sluice_file_get_comm(file), group))
/* clang-format on */

#define DEFINE_FORWARD(name, parameters, check, ...) \
    DEFINE_CALL(name, parameters, check, sluice_file_##name(file __VA_OPT__(, ) __VA_ARGS__))
#define DEFINE_QUERY(name, parameters, check, ...) \
    DEFINE_CALL(name, parameters, result ? (check) : MPI_ERR_ARG, SLUICE_RUN_QUERY(name, file, __VA_ARGS__))
SLUICE_FORWARDED_CALLS(DEFINE_FORWARD, DEFINE_QUERY)

#if MPI_VERSION >= 4
/* clang-format off */
DEFINE_CALL(get_type_extent_c, (MPI_File handle, MPI_Datatype type, MPI_Count *result),
            result ? check_type(type) : MPI_ERR_ARG, SLUICE_RUN_QUERY(get_type_extent, file, type, &value))
/* clang-format on */

int sluice_enter_MPI_Register_datarep_c(const char *name, MPI_Datarep_conversion_function_c *read_fn,
                                        MPI_Datarep_conversion_function_c *write_fn,
                                        MPI_Datarep_extent_function *extent_fn, void *state)
{
    int error_class = sluice_register_datarep("sluice", name, (void (*)())read_fn, (void (*)())write_fn, true,
                                              extent_fn, state);
    return sluice_raise_error(MPI_FILE_NULL, error_class, "MPI_Register_datarep_c");
}
#endif
