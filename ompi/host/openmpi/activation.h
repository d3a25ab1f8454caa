/* What the hook component and libsluice share. The hook is not linked against libsluice or libmpi. */
#pragma once

#include "ompi_config.h"

#include "ompi/host/launcher.h"
#include "opal/common.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Activation sets OMPI_MCA_opal_mca_base_component_path, which makes Open MPI ignore this variable. Sluice
 * searches its directories too, so that a value set after activation is not lost. */
#define SLUICE_SHORT_PATH_VARIABLE "OMPI_MCA_mca_base_component_path"

/* Makes Open MPI load Sluice's components from component_directory in place of its own I/O components.
 * Returns nullptr, or the reason why this Open MPI cannot use them; it has then changed nothing. */
SLUICE_API const char *sluice_host_activate(const char *component_directory);

/* Tells the other processes of the job that this one has Sluice. Call it in MPI_Init, before the modex. */
SLUICE_API void sluice_host_publish_activation();

/* Aborts the job if a rank of `comm` on another node did not publish. All ranks with Sluice must call it. */
SLUICE_API void sluice_host_check_peer_activation(MPI_Comm comm);

/* The component_directory of a successful sluice_host_activate, or "". */
const char *sluice_host_get_component_directory();

/* Returns nullptr, or how the running Open MPI differs from the one that Sluice was built for. */
const char *sluice_host_find_abi_mismatch();
