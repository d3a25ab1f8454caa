/* Converts between MPI_Info and the engine's hints. */
#pragma once

#include "ompi/api/sluice_api.h"

/* The result refers to `*info`, which may be MPI_INFO_NULL. */
sluice_info_t sluice_wrap_info(MPI_Info *info);
