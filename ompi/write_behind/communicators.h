/* Decides which of the program's blocking collective calls start with a collective flush. All ranks must
 * agree.
 *
 * Without threads, they open and close files in the same order as they make collective calls, so a call has
 * one if a congruent file is open. With threads, it has one if its communicator is *armed*. An open arms its
 * own communicator, and MPI_COMM_WORLD if all ranks are at the same point in their calls on that. A flush
 * that finds a rank without a file disarms it. */
#pragma once

#include "ompi/write_behind/file_state.h"

/* Collective, for a writable file of several ranks that is in sluice_cached_files if `status` is SLUICE_OK.
 * Returns the same status on all ranks. */
sluice_status_t sluice_communicators_add_file(sluice_file_t *file, MPI_Comm user_comm, bool is_threaded,
                                              sluice_status_t status);
/* With the cache's mutex. */
void sluice_communicators_remove_file(sluice_write_behind_t *state);
