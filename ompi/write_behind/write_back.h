/* Writes the staged and the buffered data of one file, and removes them from the log and the buffer. */
#pragma once

#include "ompi/write_behind/file_state.h"

/* Whether this rank has enough extents to gain from two-phase I/O. */
bool sluice_write_back_should_aggregate(const sluice_write_behind_t *state);

/* A failure becomes the file's `unreported_error`. */
void sluice_write_back_independently(sluice_write_behind_t *state, sluice_write_buffer_t *buffer);
/* Collective over the file's ranks, which hold its collective mutex. */
void sluice_write_back_collectively(sluice_write_behind_t *state, sluice_write_buffer_t *buffer);
/* For a file with a `group_id`. It writes independently, and continues collectively once all ranks are in
 * this function. So it waits for no rank that computes. */
void sluice_write_back_with_rendezvous(sluice_write_behind_t *state, sluice_write_buffer_t *buffer);
/* Flushes the file's client cache. */
void sluice_write_back_client_cache(sluice_write_behind_t *state);
