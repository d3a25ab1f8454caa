/* Two-phase I/O (collective buffering): executes a plan for one batch of each rank's extent source.
 *
 * In an exchange step, each rank fills its send buffer, in its node's shared memory, with packets for the
 * current round. Aggregators on that node read theirs from there. The node's leader sends the rest, in one
 * message to each aggregator. A reduction ends the step, and finds the next round in which any rank has data
 * left: the same one, if a send buffer was too small. So no rank needs to know in advance who will send to
 * it. An aggregator has two collective buffers, so that the worker thread reads or writes one while packets
 * use the other. */
#pragma once

#include "ompi/collective/policy.h"

/* Collective, after a summary. The resulting status is this rank's: the next summary reduces it, and consumes
 * the batch of a write. Sets SLUICE_LACKS_BUFFERS on all ranks, and transfers nothing, if memory is short. */
void sluice_two_phase_transfer(sluice_collective_t *call);
