/* Ranks whose extents interleave would all wait for the same page faults, and contend for the same cache
 * lines. So the file is divided into sections of one folio for each rank, and each rank starts a section at
 * its own folio. The file's size exceeds its data by one section at most. */
#pragma once

#include "ompi/transfer/access.h"

/* The bytes of a monotonic batch that precede this rank's folio in the first section. */
int64_t sluice_stagger_get_start(const sluice_comm_t *comm, const sluice_batch_t *batch);

/* If staggering is faster, writes all but the last folio of the access. It stops before a section that fails:
 * the caller writes that in order, and so gets the error and an exact count. */
void sluice_stagger_write(sluice_access_t *access);
