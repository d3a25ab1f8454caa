#include "ompi/write_behind/cache.h"

#include "ompi/config/config.h"
#include "ompi/host/intercept.h"
#include "ompi/write_behind/tuning.h"
#include "ompi/write_behind/write_back.h"
#include "opal/clock.h"
#include "opal/thread.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

sluice_write_behind_list_t sluice_cached_files, sluice_dirty_files;

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static sluice_write_buffer_t buffer;
static char *staging_directory;  /* absolute; nullptr without one */
static int64_t first_write_time; /* of the data in the cache */
static _Atomic pid_t owner_pid;  /* 0 until the timer thread runs */
static int64_t write_count;      /* since the last flush */
static sluice_backoff_t backoff;
static atomic_bool has_written;
static bool is_exiting;
static sluice_write_behind_t *search_start; /* precedes the latest result of sluice_cache_find_file */

bool sluice_cache_lock()
{
    return pthread_mutex_lock(&mutex) == 0;
}

bool sluice_cache_try_lock()
{
    return pthread_mutex_trylock(&mutex) == 0;
}

void sluice_cache_unlock()
{
    pthread_mutex_unlock(&mutex);
}

/* ---- Flushing ---- */

static void mark_clean(sluice_write_behind_t *state)
{
    if (state->dirty.end > 0)
        LIST_REMOVE(state, dirty_link);
    state->dirty = (sluice_range_t){};
    state->extent_count = 0;
    if (LIST_EMPTY(&sluice_dirty_files))
        sluice_intercept->pending &= ~(SLUICE_PENDING_BUFFER | SLUICE_PENDING_POSITIONED);
}

/* Removing the last extents of the buffer moves none, so that keeps the time linear in their number. */
static sluice_write_behind_t *find_next_dirty_file()
{
    return buffer.extent_count > 0 ? (sluice_write_behind_t *)sluice_write_buffer_get_last_owner(&buffer)
                                   : LIST_FIRST(&sluice_dirty_files);
}

void sluice_cache_write_back()
{
    for (sluice_write_behind_t *state; (state = find_next_dirty_file());) {
        sluice_write_back_independently(state, &buffer);
        mark_clean(state);
    }
}

/* `pending` stays above 0 until the end, so that another thread's message waits for the mutex. */
static void flush_client_caches()
{
    atomic_int *pending = &sluice_intercept->pending;
    if (!(*pending & SLUICE_PENDING_CLIENT_CACHE))
        return;
    *pending |= SLUICE_PENDING_FLUSH;
    *pending &= ~SLUICE_PENDING_CLIENT_CACHE;
    sluice_write_behind_t *state;
    LIST_FOREACH (state, &sluice_cached_files, link)
        if (state->is_enabled || state->has_alias)
            sluice_write_back_client_cache(state);
    *pending &= ~SLUICE_PENDING_FLUSH;
}

/* Older data in a client cache must not land after an aggregator's, and its errors are this rank's. */
void sluice_cache_write_back_collectively(sluice_write_behind_t *state)
{
    flush_client_caches();
    sluice_write_back_collectively(state, &buffer);
    mark_clean(state);
}

static void flush_locked()
{
    if (write_count > 0)
        sluice_backoff_update(&backoff, write_count == 1 && buffer.extent_count == 1);
    write_count = 0;
    sluice_cache_write_back();
    flush_client_caches();
}

void sluice_cache_flush()
{
    if (!sluice_cache_lock())
        return;
    flush_locked();
    sluice_cache_unlock();
}

void sluice_cache_flush_if_pending()
{
    if (sluice_intercept->pending)
        sluice_cache_flush();
}

/* It needs no signal: the deadline of a write during its sleep is after the end of that. */
static void *enforce_delay(void *)
{
    int64_t delay = sluice_min(sluice_config.write_behind_max_delay, INT32_MAX) * SLUICE_SECOND;
    while (sluice_cache_lock()) {
        int64_t now = sluice_get_time_ns();
        if (!LIST_EMPTY(&sluice_dirty_files) && now >= first_write_time + delay)
            flush_locked();
        int64_t deadline = (LIST_EMPTY(&sluice_dirty_files) ? now : first_write_time) + delay;
        sluice_cache_unlock();
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){deadline / SLUICE_SECOND, deadline % SLUICE_SECOND}, nullptr);
    }
    return nullptr;
}

/* It runs after the program's exit handlers. A forked child must not write its copy of the buffer. */
[[gnu::destructor]] static void flush_at_exit()
{
    if (!owner_pid || owner_pid != getpid() || !sluice_cache_lock())
        return;
    is_exiting = true;
    flush_locked();
    sluice_cache_unlock();
}

/* ---- Adding data ---- */

static sluice_status_t stage_file(sluice_write_behind_t *state)
{
    sluice_sweep_t sweep;
    sluice_sweep_start(&sweep, &buffer, &state->owner);
    for (bool has_more = true; has_more;) {
        sluice_batch_t batch;
        has_more = sluice_sweep_next(&sweep, &batch);
        SLUICE_TRY(sluice_staging_append(&state->staging, state->file, staging_directory, &batch));
    }
    sluice_write_buffer_remove(&buffer, &state->owner);
    return SLUICE_OK;
}

static void write_back_full_buffer()
{
    sluice_write_behind_t *state;
    LIST_FOREACH (state, &sluice_cached_files, link)
        if (state->group_id && sluice_write_back_should_aggregate(state)) {
            flush_client_caches();
            sluice_write_back_with_rendezvous(state, &buffer);
            mark_clean(state);
        }
    sluice_cache_write_back();
}

static void empty_buffer()
{
    while (staging_directory && buffer.extent_count > 0) {
        sluice_write_behind_t *state = find_next_dirty_file();
        if (stage_file(state)) {
            sluice_log_once("write-behind flushes its full buffer, as staging failed: %s",
                            sluice_error_pop_message());
            break;
        }
    }
    if (buffer.extent_count > 0)
        write_back_full_buffer();
}

static int64_t append_batch(sluice_write_behind_t *state, const sluice_batch_t *batch)
{
    bool was_clean = state->dirty.end == 0;
    int64_t extent_count = buffer.extent_count;
    int64_t bytes = sluice_write_buffer_append(&buffer, &state->owner, batch, &state->dirty);
    state->extent_count += buffer.extent_count - extent_count;
    if (!was_clean || bytes == 0)
        return bytes;
    if (LIST_EMPTY(&sluice_dirty_files)) {
        first_write_time = sluice_clock_read(CLOCK_MONOTONIC_COARSE);
        sluice_intercept->pending |= SLUICE_PENDING_BUFFER;
    }
    LIST_INSERT_HEAD(&sluice_dirty_files, state, dirty_link);
    return bytes;
}

bool sluice_cache_should_bypass()
{
    atomic_store_explicit(&has_written, true, memory_order_relaxed);
    return sluice_backoff_should_skip(&backoff);
}

bool sluice_cache_test_and_clear_written()
{
    return has_written && atomic_exchange(&has_written, false);
}

bool sluice_cache_write(sluice_write_behind_t *state, const sluice_batch_t *batch)
{
    /* A store to a window can signal another rank without any call. */
    if (sluice_intercept->window_count > 0 || is_exiting)
        return false;
    write_count++;
    for (int64_t bytes = append_batch(state, batch); bytes < batch->bytes;) {
        sluice_batch_t remainder = sluice_batch_skip(batch, bytes);
        empty_buffer();
        bytes += append_batch(state, &remainder);
    }
    bool is_local = state->file->backend.storage.traits.is_local;
    if (buffer.extent_count == 1 && !staging_directory &&
        buffer.data_bytes >= (is_local ? SLUICE_LOCAL_APPEND_BYTES : SLUICE_REMOTE_APPEND_BYTES))
        sluice_cache_write_back();
    return true;
}

/* ---- Resources ---- */

static sluice_status_t find_staging_directory()
{
    char probe[PATH_MAX];
    const char *path = sluice_config.staging_directory;
    if (!*path)
        return SLUICE_OK;
    if (!staging_directory)
        staging_directory = realpath(path, nullptr);
    snprintf(probe, sizeof probe, "%s/.", staging_directory ? staging_directory : "");
    if (!staging_directory || eaccess(probe, W_OK) != 0)
        return sluice_fail_errno("io_ompio_staging_directory %s is not a writable directory", path);
    return SLUICE_OK;
}

sluice_status_t sluice_cache_prepare()
{
    if (sluice_config.write_behind_max_delay < 1)
        return sluice_fail(SLUICE_ERR_ARG,
                           "io_ompio_write_behind_max_delay is %" PRId64 "; expected at least 1",
                           sluice_config.write_behind_max_delay);
    SLUICE_TRY(find_staging_directory());
    if (!owner_pid && (errno = sluice_thread_start(enforce_delay)))
        return sluice_fail_errno("pthread_create failed");
    if (!owner_pid)
        owner_pid = getpid();
    int64_t size =
        sluice_config_get_threshold(sluice_config.write_behind_buffer_size, SLUICE_WRITE_BUFFER_BYTES);
    size = sluice_min(sluice_max(size, SLUICE_WRITE_BUFFER_MIN_BYTES), SLUICE_WRITE_BUFFER_MAX_BYTES);
    size -= staging_directory ? 2 * size / SLUICE_REPLAY_FRACTION : 0;
    return buffer.parts ? SLUICE_OK : sluice_write_buffer_create(&buffer, size);
}

sluice_write_behind_t *sluice_cache_find_file(int64_t max_id)
{
    if (search_start && search_start->owner.id <= max_id)
        search_start = nullptr;
    sluice_write_behind_t *state = search_start ? search_start : LIST_FIRST(&sluice_cached_files);
    for (; state && state->owner.id > max_id; state = LIST_NEXT(state, link))
        search_start = state;
    return state;
}

void sluice_cache_add_file(sluice_write_behind_t *state)
{
    sluice_cache_find_file(state->owner.id);
    if (search_start)
        LIST_INSERT_AFTER(search_start, state, link);
    else
        LIST_INSERT_HEAD(&sluice_cached_files, state, link);
}

void sluice_cache_remove_file(sluice_write_behind_t *state)
{
    if (state->dirty.end > 0)
        sluice_cache_write_back();
    LIST_REMOVE(state, link);
    search_start = nullptr;
    if (LIST_EMPTY(&sluice_cached_files))
        sluice_write_buffer_destroy(&buffer);
}
