/* Coalescing: small nonblocking calls at increasing offsets wait in a queue until the next progress, and are
 * then transferred as one batch. That extends the file once, and on a remote file system takes one lock or
 * one sieve. */
#pragma once

#include "ompi/transfer/access.h"

/* The file of the queued calls, or nullptr. The process has one queue, so calls that alternate between files
 * are not coalesced. */
extern sluice_file_t *_Atomic sluice_coalesce_file;

/* Takes over a prepared access and its request, or returns false. `profile_op` is a SLUICE_OP_ value. */
bool sluice_coalesce_enqueue(const sluice_access_t *access, int profile_op, MPI_Request request);
void sluice_coalesce_flush();

/* Call this before any other access to the file, so that its calls take effect in order. */
static inline void sluice_coalesce_flush_file(const sluice_file_t *file)
{
    if (sluice_coalesce_file == file)
        sluice_coalesce_flush();
}
