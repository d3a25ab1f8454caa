/* Finds the write logs in a directory, for `sluice doctor`. It needs no MPI. */
#pragma once

/* Prints one record for each file that has logs. Returns false, after a message, on failure. */
bool print_logs(const char *directory);
