#include "ompi/write_behind/write_behind.h"

#include "ompi/collective/collective.h"
#include "ompi/comm/allreduce.h"
#include "ompi/host/host.h"
#include "ompi/host/intercept.h"
#include "ompi/storage/coherence.h"
#include "ompi/transfer/tuning.h"
#include "ompi/write_behind/collective_flush.h"
#include "ompi/write_behind/communicators.h"
#include "ompi/write_behind/tuning.h"

/* ---- Open and close ---- */

enum { IS_REQUESTED = 1, IS_EXEMPT = 2 };

int sluice_write_behind_get_flags(const sluice_hints_t *hints)
{
    if (hints->write_behind == SLUICE_DISABLE)
        return IS_EXEMPT;
    return hints->write_behind == SLUICE_ENABLE || sluice_intercept->build ? IS_REQUESTED : 0;
}

static bool is_same_file(const sluice_write_behind_t *a, const sluice_write_behind_t *b)
{
    const sluice_file_id_t *id = &a->file->backend.id, *other_id = &b->file->backend.id;
    return id->device == other_id->device && id->inode == other_id->inode;
}

static void register_file(sluice_file_t *file)
{
    sluice_write_behind_t *state = file->write_behind, *other;
    state->owner.id = file->comm->open_id;
    state->file = file;
    sluice_rendezvous_init(&state->rendezvous, file->comm, SLUICE_TAG_FULL_BUFFER);
    sluice_rendezvous_count_call(&state->rendezvous); /* any rank may use it, so all must drain it */
    sluice_intercept->flush = sluice_cache_flush;
    LIST_FOREACH (other, &sluice_cached_files, link)
        if (is_same_file(state, other)) {
            state->has_alias = other->has_alias = true;
            sluice_follow_communication(&other->file->backend);
        }
    sluice_cache_add_file(state);
}

static sluice_status_t prepare_rank(const sluice_file_t *file)
{
    if (!file->write_behind)
        return sluice_fail(
            SLUICE_ERR_OTHER,
            "rank %d has not preloaded the libsluice-write-behind.so of " SLUICE_INTERCEPT_BUILD
            ": use sluice run --write-behind",
            file->comm->rank);
    if (sluice_intercept->seen_calls != (SLUICE_SEEN_INIT | SLUICE_SEEN_OPEN))
        return sluice_fail(SLUICE_ERR_OTHER, "the MPI calls of rank %d bypass libsluice-write-behind.so",
                           file->comm->rank);
    if (!file->backend.storage.is_writable)
        return SLUICE_OK;
    sluice_cache_lock();
    sluice_status_t status = sluice_cache_prepare();
    sluice_cache_unlock();
    return status;
}

/* Collective. Only one rank keeps the message of a failure. */
static sluice_status_t prepare_all_ranks(sluice_file_t *file, MPI_Comm user_comm, bool is_threaded)
{
    if (!file->backend.storage.is_writable || file->comm->rank_count == 1)
        return sluice_allreduce_status(file->comm, prepare_rank(file));
    sluice_status_t status = sluice_collective_ensure_aggregators(file)
                                 ? prepare_rank(file)
                                 : sluice_fail(SLUICE_ERR_OTHER, "the aggregator map could not be created");
    return sluice_communicators_add_file(file, user_comm, is_threaded, status);
}

void sluice_write_behind_open(sluice_file_t *file, MPI_Comm user_comm, int64_t flags, bool is_threaded)
{
    sluice_write_behind_t *state = file->write_behind;
    if (state) {
        sluice_cache_lock();
        register_file(file);
        sluice_cache_unlock();
    }
    bool is_enabled = flags & IS_REQUESTED && !(flags & IS_EXEMPT);
    if (is_enabled && prepare_all_ranks(file, user_comm, is_threaded)) {
        const char *message = sluice_error_pop_message();
        if (*message)
            sluice_log_once("write-behind is off: %s", message);
        is_enabled = false;
    }
    if (state && (is_enabled || state->has_alias))
        sluice_follow_communication(&file->backend);
    if (state)
        state->is_enabled = is_enabled;
}

static sluice_status_t describe_error(const sluice_file_t *file, sluice_status_t status)
{
    if (!status)
        return SLUICE_OK;
    return sluice_fail(status, "write-behind failed to flush earlier writes of rank %d", file->comm->rank);
}

sluice_status_t sluice_write_behind_close(sluice_file_t *file)
{
    if (file->write_behind->group_id && !sluice_host_is_finalized())
        sluice_rendezvous_drain(&file->write_behind->rendezvous);
    sluice_cache_lock();
    sluice_communicators_remove_file(file->write_behind);
    sluice_cache_remove_file(file->write_behind);
    sluice_cache_unlock();
    return describe_error(file, file->write_behind->first_error);
}

bool sluice_write_behind_is_enabled(const sluice_file_t *file)
{
    return file->write_behind && file->write_behind->is_enabled;
}

/* ---- Other calls ---- */

void sluice_write_behind_flush_collectively(sluice_file_t *file)
{
    sluice_write_behind_t *state = file->write_behind;
    if (state->group_id)
        sluice_collective_flush_run(&(sluice_flush_group_t){file->comm, MPI_COMM_NULL, state->group_id,
                                                            state->is_threaded, &state->backoff});
    sluice_cache_flush_if_pending();
}

sluice_status_t sluice_write_behind_pop_error(sluice_file_t *file)
{
    sluice_write_behind_t *state = file->write_behind;
    if (!state->unreported_error)
        return SLUICE_OK;
    return describe_error(file, atomic_exchange(&state->unreported_error, SLUICE_OK));
}

/* With the cache's mutex. */
static void write_back_aliases(const sluice_write_behind_t *state)
{
    const sluice_write_behind_t *other = state->has_alias ? LIST_FIRST(&sluice_dirty_files) : nullptr;
    while (other && (other == state || !is_same_file(state, other)))
        other = LIST_NEXT(other, dirty_link);
    if (other)
        sluice_cache_write_back();
}

int64_t sluice_write_behind_get_end(sluice_file_t *file)
{
    if (!sluice_cache_lock())
        return 0;
    write_back_aliases(file->write_behind);
    int64_t end = file->write_behind->dirty.end;
    sluice_cache_unlock();
    return end;
}

/* ---- Data access ---- */

/* Other ranks can observe a collective call, an atomic write and a move of the shared pointer. Only a series
 * of writes through that pointer stays in the buffer. */
sluice_status_t sluice_write_behind_begin_access(const sluice_access_t *access, bool uses_shared_pointer)
{
    bool is_observable =
        access->peer_count > 0 || uses_shared_pointer || (access->is_write && access->file->is_atomic);
    bool is_append =
        uses_shared_pointer && access->is_write && access->peer_count == 0 && !access->file->is_atomic;
    if (is_observable && sluice_intercept->pending & ~(is_append ? SLUICE_PENDING_BUFFER : 0))
        sluice_cache_flush();
    return sluice_write_behind_pop_error(access->file);
}

static bool should_buffer(const sluice_access_t *access)
{
    const sluice_file_t *file = access->file;
    const sluice_backend_t *backend = &file->backend;
    if (!access->is_write || access->bytes == 0 || access->peer_count > 0 ||
        !file->write_behind->is_enabled || file->is_atomic || !backend->id.is_regular ||
        (backend->fbtl->has_fast_noncontiguous && access->bytes >= SLUICE_MAPPED_WRITE_BYTES))
        return false;
    int64_t limit =
        backend->storage.traits.is_local ? SLUICE_LOCAL_LARGE_WRITE_BYTES : SLUICE_REMOTE_LARGE_WRITE_BYTES;
    int64_t extent_length = sluice_min(access->bytes, sluice_layout_get_mean_length(file->view.layout));
    return extent_length < limit && !(sluice_cache_should_bypass() && extent_length == access->bytes);
}

static bool buffer_batch(sluice_write_behind_t *state, const sluice_batch_t *batch, bool uses_shared_pointer)
{
    if (!sluice_cache_lock())
        return false;
    write_back_aliases(state);
    bool is_buffered = sluice_cache_write(state, batch);
    if (!uses_shared_pointer && state->dirty.end > 0 &&
        !(sluice_intercept->pending & SLUICE_PENDING_POSITIONED))
        sluice_intercept->pending |= SLUICE_PENDING_POSITIONED;
    sluice_cache_unlock();
    return is_buffered;
}

/* A read below the buffered data also depends on it if it reaches the file system's end of the file. */
static bool depends_on_cache(const sluice_access_t *access)
{
    sluice_range_t dirty = access->file->write_behind->dirty, range = sluice_access_get_range(access);
    int64_t size = 0;
    if (range.start >= dirty.end)
        return false;
    if (range.end == 0 || range.end > dirty.start)
        return true;
    if (!access->is_write && sluice_fs_get_size(&access->file->backend.storage, &size))
        sluice_error_clear();
    return !access->is_write && range.end > size;
}

sluice_status_t sluice_write_behind_serve_access(sluice_access_t *access, bool uses_shared_pointer)
{
    sluice_write_behind_t *state = access->file->write_behind;
    for (bool is_buffered = should_buffer(access); is_buffered && access->bytes > 0;) {
        sluice_batch_t batch;
        SLUICE_TRY(sluice_access_load(access, SLUICE_LOCAL_CONVERSION_BYTES, &batch));
        if ((is_buffered = buffer_batch(state, &batch, uses_shared_pointer)))
            SLUICE_TRY(sluice_access_advance(access, &batch, batch.bytes));
    }
    if (access->bytes == 0)
        return SLUICE_OK;
    if (sluice_intercept->pending & SLUICE_PENDING_BUFFER && sluice_cache_lock()) {
        write_back_aliases(state);
        if (depends_on_cache(access))
            sluice_cache_write_back();
        sluice_cache_unlock();
    }
    return sluice_write_behind_pop_error(access->file);
}
