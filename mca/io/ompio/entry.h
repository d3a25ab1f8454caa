/* The MCA front end: the io component by which Open MPI's MPI_File calls reach the engine. */
#pragma once

#include "ompi/host/openmpi/module.h"

#include "ompi/api/sluice_api.h"

#if OMPI_MAJOR_VERSION >= 6
#define SLUICE_IO_BASE_VERSION MCA_IO_BASE_VERSION_3_0_0
typedef mca_io_base_component_3_0_0_t sluice_io_component_t;
typedef mca_io_base_module_3_0_0_t sluice_io_module_t;
typedef size_t sluice_io_count_t;
#else
#define SLUICE_IO_BASE_VERSION MCA_IO_BASE_VERSION_2_0_0
typedef mca_io_base_component_2_0_0_t sluice_io_component_t;
typedef mca_io_base_module_2_0_0_t sluice_io_module_t;
typedef int sluice_io_count_t;
#endif

static inline sluice_file_t *get_file(MPI_File handle)
{
    return (sluice_file_t *)handle->f_io_selected_data;
}

/* Each fills in its part of the module. Open MPI 4.1 has no info calls. */
void sluice_io_add_file_calls(sluice_io_module_t *module);
void sluice_io_add_data_calls(sluice_io_module_t *module);
void sluice_io_add_info_calls(sluice_io_module_t *module);

/* `info` may be nullptr. */
sluice_info_t sluice_io_wrap_info(struct opal_info_t *info);

/* In Open MPI 4.1, these connect MPI_File_get_info and MPI_File_set_info to the file: at open, when its hints
 * have changed, and at close. */
#if OMPI_MAJOR_VERSION < 5
void sluice_io_attach_info(MPI_File handle);
void sluice_io_update_info(MPI_File handle);
void sluice_io_detach_info(MPI_File handle);
#else
#define sluice_io_attach_info(handle) (void)0
#define sluice_io_update_info(handle) (void)0
#define sluice_io_detach_info(handle) (void)0
#endif
