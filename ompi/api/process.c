/* The calls that concern the process, and no file. */
#include "ompi/api/sluice_api.h"
#include "ompi/config/config.h"
#include "ompi/host/mpi_error.h"
#include "ompi/types/datarep.h"

void sluice_register_parameters(const char *io_name)
{
    sluice_config_register_parameters(io_name);
}

int sluice_get_priority(bool is_delete)
{
    return (int)(is_delete ? sluice_config.delete_priority : sluice_config.priority);
}

void sluice_register_component(const char *framework, const void *component)
{
    sluice_config_register_component(framework, component);
}

int sluice_register_datarep(const char *io_name, const char *name, void (*read_fn)(), void (*write_fn)(),
                            bool has_large_counts, MPI_Datarep_extent_function *extent_fn, void *extra_state)
{
    if (strcmp(sluice_config.io_name, io_name) != 0)
        return MPI_SUCCESS;
    sluice_status_t status =
        sluice_datarep_register(name, read_fn, write_fn, has_large_counts, extent_fn, extra_state);
    return sluice_report_mpi_error(status, "MPI_Register_datarep", nullptr);
}
