/* The cache of a process: its files, their one buffer, and the flushes that write it. One mutex protects all
 * of it. A thread never waits for another rank's program while it holds that. */
#pragma once

#include "ompi/write_behind/file_state.h"

typedef LIST_HEAD(, sluice_write_behind) sluice_write_behind_list_t;

/* All open files, by descending ID, in which order all ranks flush them; and those with buffered or staged
 * data, by `dirty_link`. */
extern sluice_write_behind_list_t sluice_cached_files, sluice_dirty_files;

/* Returns false if this thread holds the mutex already: a signal handler or a callback of the program has
 * interrupted it. */
bool sluice_cache_lock();
bool sluice_cache_try_lock();
void sluice_cache_unlock();

/* Makes this process's completed writes visible to all ranks. It takes the mutex, and so also waits for a
 * thread that is adding to the buffer. A failure becomes the `unreported_error` of its file. */
void sluice_cache_flush();
/* The same, but without the mutex if no completed write is pending. */
void sluice_cache_flush_if_pending();

/* Precedes a small write. Returns true if the program has been communicating after each one. */
bool sluice_cache_should_bypass();
/* Whether that function has been called since the previous call of this one. */
bool sluice_cache_test_and_clear_written();

/* ---- With the mutex ---- */

/* Provides the buffer, the staging directory and the thread that enforces the delay. */
sluice_status_t sluice_cache_prepare();
void sluice_cache_add_file(sluice_write_behind_t *state);
/* Returns the first of sluice_cached_files whose ID is at most `max_id`, or nullptr. A series of searches
 * with descending IDs traverses the list once. */
sluice_write_behind_t *sluice_cache_find_file(int64_t max_id);
/* Flushes and removes a file. The last one frees the buffer. */
void sluice_cache_remove_file(sluice_write_behind_t *state);

/* Returns false, and stores nothing, while every write must reach the file system at once. */
bool sluice_cache_write(sluice_write_behind_t *state, const sluice_batch_t *batch);
/* Writes all buffered and staged data, but leaves it in the client cache. */
void sluice_cache_write_back();
/* Collective over the file's ranks, which also hold its collective mutex. Writes its data. */
void sluice_cache_write_back_collectively(sluice_write_behind_t *state);
