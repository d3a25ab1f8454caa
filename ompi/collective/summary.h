/* The summary: one reduction that describes the next batch of every rank, and reduces the status of the
 * previous one. A small write travels up the reduction tree with it, so that rank 0 writes it before the
 * broadcast. */
#pragma once

#include "ompi/collective/policy.h"

/* Collective. Loads call->batch from the source, and sets the call's status and reduced fields. */
void sluice_summarize(sluice_collective_t *call);

/* Local. Consumes the batch that rank 0 has written during the summary. */
void sluice_small_write_tree_complete(sluice_collective_t *call);
