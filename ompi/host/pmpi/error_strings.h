/* The texts from sluice_host_set_error_string, which the front end's MPI_Error_string returns. */
#pragma once

#include <mpi.h>

/* Returns false, and changes nothing, if `code` has no such text. */
bool sluice_get_error_string(int code, char text[MPI_MAX_ERROR_STRING], int *length);
