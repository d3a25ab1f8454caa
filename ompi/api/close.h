/* What close.c shares with open.c. */
#pragma once

#include "ompi/handle/handle.h"

/* Frees a handle whose backend and shared file pointer are closed. */
void sluice_file_free(sluice_file_t *file);
