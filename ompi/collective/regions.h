/* A two-phase write to a file whose striping may vary with the offset, as in Lustre's progressive layouts.
 * Each region gets a plan of its own. */
#pragma once

#include "ompi/collective/policy.h"

/* Collective. Like sluice_two_phase_transfer, for a pattern with has_target_locks. */
void sluice_two_phase_write_regions(sluice_collective_t *call);
