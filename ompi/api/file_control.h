/* What file_control.c shares with the rest of this layer. */
#pragma once

#include "ompi/handle/handle.h"

/* MPI_File_get_size, without the report of a failure. */
sluice_status_t sluice_file_read_size(sluice_file_t *file, int64_t *size);
