/* A file's hints, while it is being opened. */
#pragma once

#include "ompi/api/sluice_api.h"
#include "ompi/handle/handle.h"

/* Applies the defaults, on rank 0 the file that ROMIO_HINTS names, and `info`. */
void sluice_file_init_hints(sluice_file_t *file, sluice_info_t info);
/* Collective. Gives all ranks the hints of rank 0. */
sluice_status_t sluice_file_broadcast_hints(sluice_file_t *file);
/* Replaces the striping hints by the open file's layout, if it has one. */
void sluice_file_update_striping_hints(sluice_file_t *file);
