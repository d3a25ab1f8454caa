/* Small-write aggregation: rank 0 collects the whole write of every rank, and writes them together. This is
 * the encoding and the writer. The transports are small_write_shm.c and the reduction tree in summary.c. */
#pragma once

#include "ompi/collective/policy.h"

/* Encodes a non-empty batch at `buffer`. Returns its size, or 0 if it exceeds `capacity`. */
int64_t sluice_small_write_encode(void *buffer, int64_t capacity, const sluice_batch_t *batch);
/* Marks a slot as empty. */
void sluice_small_write_clear(void *slot);

/* On rank 0: writes the encoded batches in `size` bytes together, through a buffer for `range`. They are in
 * slots of `slot_size` bytes, or packed if that is 0. */
sluice_status_t sluice_small_write_merge(const sluice_collective_t *call, sluice_range_t range,
                                         const char *writes, int64_t size, int64_t slot_size);
/* On rank 0: writes the packed batches of call->pattern, and makes them visible to the other nodes. */
sluice_status_t sluice_small_write_flush(const sluice_collective_t *call, const char *writes, int64_t size);
