/* The io component. It is built under two names, ompio and sluice. */
#include "config.h"

#include "mca/io/ompio/entry.h"
#include "mca/stub_component.h"
#include "ompi/host/openmpi/activation.h"

#define PASTE(name) mca_io_##name##_component
#define SYMBOL(name) PASTE(name)
#define QUOTE(name) #name
#define STRING(name) QUOTE(name)

static sluice_io_module_t module;

static_assert(offsetof(sluice_stub_component_t, name) == offsetof(mca_base_component_t, mca_component_name));
static_assert(offsetof(sluice_stub_component_t, register_parameters) ==
              offsetof(mca_base_component_t, mca_register_component_params));
static_assert(offsetof(sluice_stub_component_t, init_query) ==
              offsetof(sluice_io_component_t, io_init_query));

static void register_component(const char *framework, const sluice_component_t *component)
{
    if (sluice_host_is_compatible())
        sluice_register_component(framework, component);
}

/* The activation hook loads this file before Open MPI loads the stubs of the other frameworks. */
__attribute__((constructor)) static void set_register_hook()
{
    sluice_stub_register_hook = register_component;
}

/* In another Open MPI the component stays, and declines each file. If it withdrew, Open MPI would print
 * a long message that it is not installed. */
static int register_parameters()
{
    if (!sluice_host_is_compatible())
        return OMPI_SUCCESS;
    sluice_register_parameters(STRING(IO_NAME));
    sluice_io_add_file_calls(&module);
    sluice_io_add_data_calls(&module);
    sluice_io_add_info_calls(&module);
    return OMPI_SUCCESS;
}

static int init_query(bool, bool)
{
    return OMPI_SUCCESS;
}

static const sluice_io_module_t *file_query(MPI_File handle, struct mca_io_base_file_t **state, int *priority)
{
    *state = nullptr;
    *priority = sluice_get_priority(false);
    if (!sluice_host_is_compatible())
        return nullptr;
    sluice_host_check_peer_activation(handle->f_comm);
    return &module;
}

static int file_unquery(MPI_File, struct mca_io_base_file_t *)
{
    return OMPI_SUCCESS;
}

static int delete_query(const char *, struct opal_info_t *, struct mca_io_base_delete_t **state, bool *usable,
                        int *priority)
{
    *state = nullptr;
    *usable = sluice_host_is_compatible();
    *priority = sluice_get_priority(true);
    return OMPI_SUCCESS;
}

static int delete_unquery(const char *, struct opal_info_t *, struct mca_io_base_delete_t *)
{
    return OMPI_SUCCESS;
}

static int delete_file(const char *name, struct opal_info_t *, struct mca_io_base_delete_t *)
{
    return sluice_file_delete(name);
}

static int register_datarep(const char *name, MPI_Datarep_conversion_function *read,
                            MPI_Datarep_conversion_function *write, MPI_Datarep_extent_function *extent,
                            void *state)
{
    if (!sluice_host_is_compatible())
        return MPI_ERR_UNSUPPORTED_OPERATION;
    /* Open MPI 6 passes the functions of MPI_Register_datarep_c here too. Both kinds read a 64-bit count
     * correctly, since it is in a register and less than INT_MAX. */
    bool has_large_counts = OMPI_MAJOR_VERSION >= 6;
    return sluice_register_datarep(STRING(IO_NAME), name, (void (*)())read, (void (*)())write,
                                   has_large_counts, extent, state);
}

SLUICE_API sluice_io_component_t SYMBOL(IO_NAME) = {
    .io_version = {SLUICE_IO_BASE_VERSION, .mca_component_name = STRING(IO_NAME),
                   .mca_component_major_version = SLUICE_MAJOR, .mca_component_minor_version = SLUICE_MINOR,
                   .mca_component_release_version = SLUICE_PATCH,
                   .mca_register_component_params = register_parameters},
    .io_init_query = init_query,
    .io_file_query = file_query,
    .io_file_unquery = file_unquery,
    .io_delete_query = delete_query,
    .io_delete_unquery = delete_unquery,
    .io_delete_select = delete_file,
    .io_register_datarep = register_datarep,
};
