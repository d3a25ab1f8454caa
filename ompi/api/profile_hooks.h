/* Connects a file to the profiler, at open and at close. In between, profile/timer.h counts. */
#pragma once

#include "ompi/handle/handle.h"

/* Returns the time at which an open starts, or 0 unless the user has asked for a profile or for timing. */
int64_t sluice_profile_start_open();
/* Gives the file its record, and counts the open. */
void sluice_profile_finish_open(sluice_file_t *file, int64_t start_time);
/* On rank 0, records the file's format. Call it after the last write, while the descriptor is open. */
void sluice_profile_read_signature(sluice_file_t *file);

/* Collective. Reduces `status` with the times for coll_timing_info, so that may differ between ranks. */
sluice_status_t sluice_profile_reduce_at_close(sluice_file_t *file, sluice_status_t status);
