/* Writes back through two-phase I/O, where all ranks of a file are in one blocking collective call. One
 * reduction before the call tells whether any of them has enough data. */
#pragma once

#include "ompi/write_behind/cache.h"

/* The ranks of a collective call: those of a file's context, or else of the program's communicator. */
typedef struct {
    sluice_comm_t *context;
    MPI_Comm user_comm;
    int64_t group_id; /* of their files; 0 if this rank has none */
    bool is_threaded;
    sluice_backoff_t *backoff; /* nullptr for lack of memory */
} sluice_flush_group_t;

/* Collective. It leaves to sluice_cache_flush the data that would not gain. Returns false if a rank has no
 * file of the group. */
bool sluice_collective_flush_run(const sluice_flush_group_t *group);
