#include "ompi/write_behind/write_back.h"

#include "ompi/async/tuning.h"
#include "ompi/collective/collective.h"
#include "ompi/comm/allreduce.h"
#include "ompi/host/progress.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/transfer.h"
#include "ompi/write_behind/tuning.h"

bool sluice_write_back_should_aggregate(const sluice_write_behind_t *state)
{
    if (state->file->backend.storage.traits.is_local)
        return state->extent_count >= SLUICE_LOCAL_FLUSH_MIN_EXTENTS;
    return state->extent_count * state->file->comm->rank_count >= SLUICE_REMOTE_FLUSH_MIN_EXTENTS;
}

/* The cause is logged at once, since the program may make no further call on the file. */
static void record_error(sluice_write_behind_t *state, sluice_status_t status)
{
    if (!status)
        return;
    if (!state->unreported_error)
        sluice_error_report(state->file->path, "write-behind");
    sluice_error_clear();
    state->unreported_error = status;
    state->first_error = sluice_keep_first_error(state->first_error, status);
}

void sluice_write_back_client_cache(sluice_write_behind_t *state)
{
    record_error(state, sluice_flush_client_cache(&state->file->backend));
}

/* A file's batches, oldest first: those of its staging log, and then those of the buffer. */
typedef struct {
    sluice_task_t task; /* first, so that a task converts to its iterator */
    atomic_bool should_suspend;
    sluice_timer_t timer;
    sluice_write_behind_t *state;
    sluice_write_buffer_t *buffer;
    sluice_sweep_t sweep;
    sluice_batch_t batch; /* what remains of the current one */
    bool has_more;
} iterator_t;

static void load_batch(iterator_t *iterator)
{
    sluice_write_behind_t *state = iterator->state;
    if (state->staging) {
        sluice_status_t status = sluice_staging_read(
            state->staging, iterator->buffer->size / SLUICE_REPLAY_FRACTION, &iterator->batch);
        if (!status && iterator->batch.bytes > 0)
            return;
        /* Recovery must not replay the log over the newer data that follows. */
        record_error(state, status);
        sluice_write_back_client_cache(state);
        record_error(state, sluice_staging_remove(&state->staging));
    }
    iterator->has_more = sluice_sweep_next(&iterator->sweep, &iterator->batch);
}

static void start_iterator(iterator_t *iterator, sluice_write_behind_t *state, sluice_write_buffer_t *buffer)
{
    iterator->timer = sluice_timer_start(state->file->record, SLUICE_OP_FLUSH, 0);
    iterator->state = state;
    iterator->buffer = buffer;
    iterator->has_more = true;
    sluice_sweep_start(&iterator->sweep, buffer, &state->owner);
    load_batch(iterator);
}

static void consume_bytes(iterator_t *iterator, int64_t bytes)
{
    if (bytes == iterator->batch.bytes && iterator->has_more)
        load_batch(iterator);
    else
        iterator->batch = sluice_batch_skip(&iterator->batch, bytes);
    iterator->batch.bytes_before = 0;
}

static void write_batch(sluice_write_behind_t *state, const sluice_batch_t *batch)
{
    record_error(state, sluice_backend_transfer(&state->file->backend, batch, false, &(int64_t){}));
}

static void write_remainder(iterator_t *iterator)
{
    for (; iterator->batch.bytes > 0; consume_bytes(iterator, iterator->batch.bytes))
        write_batch(iterator->state, &iterator->batch);
    sluice_write_buffer_remove(iterator->buffer, &iterator->state->owner);
    sluice_timer_stop(iterator->timer);
}

void sluice_write_back_independently(sluice_write_behind_t *state, sluice_write_buffer_t *buffer)
{
    iterator_t iterator;
    start_iterator(&iterator, state, buffer);
    write_remainder(&iterator);
}

/* The part of a batch below the file offset `end`; or all of it, if few extents would remain. */
static sluice_batch_t get_prefix(const sluice_batch_t *batch, int64_t end)
{
    sluice_batch_t prefix = *batch;
    int64_t bytes = sluice_stream_count_below(&batch->file, batch->bytes, end);
    sluice_batch_t remainder = sluice_batch_skip(batch, bytes);
    if (bytes == 0 || sluice_batch_count_extents(&remainder) > SLUICE_STEP_SLACK_EXTENTS)
        prefix.bytes = bytes;
    return prefix;
}

/* Ranks that write separate regions would take one step after another, whereas independent I/O is parallel. A
 * small step only has the ends of batches. */
static bool is_large_step(const sluice_access_pattern_t *pattern, int64_t buffer_size)
{
    return 2 * pattern->extent_count >= buffer_size / SLUICE_BUFFER_BYTES_PER_BATCH_EXTENT ||
           2 * pattern->bytes >= buffer_size / SLUICE_REPLAY_FRACTION;
}

/* Interleaved extents merge only if all ranks supply the same range of the file. So a step ends with the
 * lowest batch that has a successor. After a failure, each rank writes its own part, and so gets its own
 * error. */
static void write_steps(iterator_t *iterator)
{
    sluice_write_behind_t *state = iterator->state;
    sluice_rendezvous_count_call(&state->rendezvous);
    state->attempt_count = 0;
    for (bool is_last = false; !is_last;) {
        sluice_access_pattern_t pattern;
        sluice_reduction_t all = {
            iterator->has_more,
            .min = {iterator->has_more ? sluice_batch_get_end(&iterator->batch) : SLUICE_OFFSET_MAX},
            .max = {iterator->buffer->size}};
        if (sluice_allreduce_gather(state->file->comm, SLUICE_OK, &all, nullptr))
            break;
        is_last = !all.flags;
        sluice_batch_t prefix = get_prefix(&iterator->batch, all.min[0]);
        if (!sluice_collective_write_batch(state->file, &prefix, "write-behind", &pattern)) {
            if (is_large_step(&pattern, all.max[0]))
                break;
            write_batch(state, &prefix);
            sluice_write_back_client_cache(state);
        }
        consume_bytes(iterator, prefix.bytes);
    }
    sluice_error_clear();
}

void sluice_write_back_collectively(sluice_write_behind_t *state, sluice_write_buffer_t *buffer)
{
    iterator_t iterator;
    start_iterator(&iterator, state, buffer);
    write_steps(&iterator);
    write_remainder(&iterator);
}

static void write_until_suspended(sluice_task_t *task)
{
    iterator_t *iterator = (iterator_t *)task;
    for (int64_t extent_count = SLUICE_SLICE_EXTENTS;
         iterator->batch.bytes > 0 && !iterator->should_suspend;) {
        sluice_batch_t slice = iterator->batch;
        int64_t extent_length = sluice_min(sluice_layout_get_mean_length(slice.file.layout), slice.bytes);
        slice.bytes = sluice_min(slice.bytes, extent_count * extent_length);
        write_batch(iterator->state, &slice);
        consume_bytes(iterator, slice.bytes);
        extent_count = sluice_min(2 * extent_count, SLUICE_FLUSH_SLICE_MAX_EXTENTS);
    }
}

/* Ranks that write alike fill their buffers equally often between two collective write-backs. */
void sluice_write_back_with_rendezvous(sluice_write_behind_t *state, sluice_write_buffer_t *buffer)
{
    constexpr int64_t ATTEMPTS_MAX = 1 << 24;
    pthread_mutex_t *file_mutex = &state->file->collective->mutex;
    iterator_t iterator = {.task.run = write_until_suspended};
    start_iterator(&iterator, state, buffer);
    if (++state->attempt_count < ATTEMPTS_MAX && pthread_mutex_trylock(file_mutex) == 0) {
        int64_t call_number = state->rendezvous.call_count * ATTEMPTS_MAX + state->attempt_count;
        sluice_worker_submit(&iterator.task);
        bool is_committed = sluice_rendezvous_run(&state->rendezvous, call_number, &iterator.task);
        iterator.should_suspend = true;
        while (sluice_task_is_pending(&iterator.task))
            sluice_progress_and_sleep(&iterator.task);
        if (is_committed) {
            sluice_write_back_client_cache(state);
            write_steps(&iterator);
        }
        pthread_mutex_unlock(file_mutex);
    }
    write_remainder(&iterator);
}
