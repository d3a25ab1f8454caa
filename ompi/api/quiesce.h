/* The one function that finishes a file's pending work, before a call that affects the file as a whole. */
#pragma once

#include "ompi/handle/handle.h"

enum {
    SLUICE_QUIESCE_OPERATIONS = 1, /* complete this rank's coalesced, nonblocking and split I/O */
    SLUICE_QUIESCE_FLUSH = 2,      /* flush the client cache; with the former, also release the fbtl */
    SLUICE_QUIESCE_CLOSING = 4,    /* discard a split call without its _end, and unreceived messages */
};

/* Collective, unless MPI is finalized. It always merges the writes that a sharedfp component has logged. It
 * flushes write-behind, unless the call can affect no other process. */
sluice_status_t sluice_file_quiesce(sluice_file_t *file, int flags);
