/* When this process was in MPI-IO. The timeline has a fixed number of slots, whose duration doubles whenever
 * the run outlasts them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Sets the monotonic time at which the first slot starts. Until then, intervals are ignored. */
void sluice_timeline_start(int64_t start_time);

/* Adds an interval of monotonic time in which the operation `op` (SLUICE_OP_*) ran. */
void sluice_timeline_add_interval(int op, int64_t start_time, int64_t end_time);

/* As a JSON object. */
void sluice_timeline_print(FILE *stream);
