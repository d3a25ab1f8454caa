/* Evidence of the library that calls MPI-IO, from which tools/sluice_tools/profile/clients.py names it. */
#pragma once

#include <stdio.h>

/* Returns "hdf5", "cdf" (classic netCDF) or "other"; nullptr if the file is unreadable or too short. */
const char *sluice_client_read_signature(int fd);

/* Prints the names of the known client libraries that this process has loaded, as a JSON array. */
void sluice_client_print_libraries(FILE *stream);
