/* The write-behind state of one file. With the preloaded library every open file has it, since an exempt
 * handle may read what another handle has buffered. The cache's mutex protects it. */
#pragma once

#include "ompi/async/rendezvous.h"
#include "ompi/write_behind/backoff.h"
#include "ompi/write_behind/buffer.h"
#include "ompi/write_behind/staging.h"

#include <sys/queue.h>

typedef struct sluice_write_behind {
    /* write_behind.c */
    sluice_buffer_owner_t owner; /* first, so that it converts to its state. Its ID is the open_id */
    sluice_file_t *file;
    atomic_bool is_enabled;
    bool has_alias; /* another handle of this process has had the same file */

    /* cache.c */
    sluice_range_t dirty; /* contains the buffered and staged bytes; {0, 0} if there are none */
    int64_t extent_count;
    sluice_staging_t *staging;
    LIST_ENTRY(sluice_write_behind) link, dirty_link;

    /* write_back.c */
    sluice_status_t first_error;
    _Atomic sluice_status_t unreported_error;
    sluice_rendezvous_t rendezvous; /* it counts the collective write-backs */
    int64_t attempt_count;          /* of this rank, since the latest of those */

    /* communicators.c */
    int64_t group_id; /* equal for congruent files; 0 if this file has no collective flushes */
    MPI_Group group;
    bool is_threaded;
    sluice_backoff_t backoff; /* of the reduction before a collective call */
} sluice_write_behind_t;
