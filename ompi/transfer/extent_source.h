/* A source of extents: one rank's data for two-phase I/O, as a sequence of batches, without a view. */
#pragma once

#include "opal/io_batch.h"

typedef struct {
    bool is_write;
    const char *call_name; /* for error messages */
    void *owner;           /* the first argument of each function */
    /* Returns the next batch, which is empty at the end. A batch that needs a buffer of its own has about
     * `limit` bytes. `*is_last` tells whether it has all the remaining bytes. */
    sluice_status_t (*load)(void *owner, int64_t limit, sluice_batch_t *batch, bool *is_last);
    /* Consumes the first `bytes` of that batch. Fewer than all end the sequence. */
    sluice_status_t (*advance)(void *owner, const sluice_batch_t *batch, int64_t bytes);
    /* Removes the bytes of the latest advance from the count: their write may have failed on an aggregator.
     */
    void (*retract)(void *owner);
} sluice_extent_source_t;
