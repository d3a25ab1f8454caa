#include "ompi/storage/sieve.h"

#include "ompi/comm/allreduce.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "opal/copy.h"

#include <stdlib.h>

/* Under MPI_MODE_UNIQUE_OPEN alone, writes take no locks unless a view has holes. */
bool sluice_sieve_is_requested(const sluice_backend_t *backend, int amode, bool has_holes)
{
    int64_t mode = sluice_fbtl_get_sieving_mode(backend->storage.hints, true);
    if (amode & MPI_MODE_RDONLY || mode == SLUICE_DISABLE)
        return false;
    return mode == SLUICE_ENABLE || (amode & MPI_MODE_UNIQUE_OPEN && has_holes);
}

sluice_status_t sluice_sieve_configure(sluice_comm_t *comm, sluice_backend_t *backend, bool is_requested)
{
    sluice_sieving_state_t *state = &backend->sieving;
    const sluice_storage_t *storage = &backend->storage;
    if (!is_requested || state->is_enabled || (state->has_tested_locks && !state->has_locks)) {
        state->is_enabled &= is_requested;
        return SLUICE_OK;
    }
    sluice_reduction_t is_unsupported = {.flags = !storage->is_readable || !backend->id.is_regular ||
                                                  storage->traits.lacks_global_locks ||
                                                  sluice_fs_lock_algorithm == SLUICE_LOCK_NEVER};
    /* A read-modify-write must read what other nodes have written without a lock. */
    SLUICE_TRY(sluice_allreduce(comm, sluice_flush_client_cache(backend), &is_unsupported));
    if (!state->has_tested_locks)
        state->has_locks = !is_unsupported.flags && sluice_are_locks_usable(comm, storage);
    state->has_tested_locks = true;
    state->is_enabled = state->has_locks;
    if (!state->has_locks && comm->rank == 0 &&
        sluice_fbtl_get_sieving_mode(storage->hints, true) == SLUICE_ENABLE)
        sluice_log_once("not using the requested data sieving for writes: it needs a regular file that all "
                        "ranks can read, and fcntl locks that reach them all");
    return SLUICE_OK;
}

/* Sets `*window` to the start of `tail`, and returns whether sieving it is faster. */
static bool select_window(const sluice_backend_t *backend, const sluice_batch_t *tail, sluice_batch_t *window)
{
    *window = *tail;
    if (tail->file.layout->extent_count == 1)
        return false;
    int64_t start = sluice_batch_get_start(tail);
    int64_t end = start + sluice_fbtl_get_buffer_size(&backend->storage, true);
    if (backend->fbtl->has_fast_noncontiguous) {
        /* A folio that the batch spans entirely can be mapped, by all ranks at once. */
        int64_t folio_start = sluice_round_down(start, SLUICE_FOLIO_MAX);
        int64_t folio_end = folio_start + SLUICE_FOLIO_MAX;
        if (start - folio_start < 4 * SLUICE_KIB && sluice_batch_get_end(tail) > folio_end - 4 * SLUICE_KIB) {
            sluice_batch_truncate(window, folio_end);
            return false;
        }
        end = sluice_min(end, folio_end);
    }
    sluice_batch_truncate(window, end);
    return sluice_fbtl_should_sieve(&backend->storage, window, sluice_batch_get_end(window) - start);
}

static sluice_status_t write_sieved_window(sluice_backend_t *backend, const sluice_batch_t *window,
                                           char *buffer, int64_t *bytes_transferred)
{
    sluice_range_t range = sluice_batch_get_range(window);
    sluice_batch_t span = {false, sluice_stream_from_offset(range.start), sluice_stream_from_buffer(buffer),
                           .bytes = sluice_range_get_length(range)};
    int64_t span_bytes = 0;
    sluice_invalidate_client_cache(backend);
    SLUICE_TRY(sluice_transfer_coherently(backend, &span, &span_bytes));
    memset(buffer + span_bytes, 0, span.bytes - span_bytes); /* past the end of the file */
    sluice_stream_t buffer_stream = window->file;
    buffer_stream.origin += sluice_to_address(buffer) - range.start;
    sluice_copy(&buffer_stream, &window->memory, window->bytes);
    span.is_write = true;
    sluice_status_t status = sluice_transfer_coherently(backend, &span, &span_bytes);
    *bytes_transferred = sluice_stream_count_below(&window->file, window->bytes, range.start + span_bytes);
    return status;
}

static sluice_status_t write_part(sluice_backend_t *backend, const sluice_batch_t *part, bool should_sieve,
                                  bool is_locked, int64_t *bytes_transferred)
{
    sluice_range_t range = sluice_batch_get_range(part);
    bool is_exclusive = !is_locked && backend->sieving.is_exclusive, needs_lock = !is_locked && !is_exclusive;
    if (needs_lock)
        SLUICE_TRY(sluice_lock_range(backend, should_sieve ? SLUICE_LOCK_FOR_SIEVING : SLUICE_LOCK_FOR_ACCESS,
                                     should_sieve, range));
    /* A record lock of a program can prevent F_WRLCK, and still allow F_RDLCK. */
    if (should_sieve && !is_exclusive && !backend->locks.holds_file_lock) {
        if (needs_lock)
            SLUICE_TRY(sluice_unlock_range(backend, SLUICE_OK));
        return write_part(backend, part, false, is_locked, bytes_transferred);
    }
    char *buffer = should_sieve ? malloc(sluice_range_get_length(range)) : nullptr;
    sluice_status_t status = buffer ? write_sieved_window(backend, part, buffer, bytes_transferred)
                                    : sluice_transfer_coherently(backend, part, bytes_transferred);
    free(buffer);
    return needs_lock ? sluice_unlock_range(backend, status) : status;
}

sluice_status_t sluice_sieve_write(sluice_backend_t *backend, const sluice_batch_t *batch, bool is_locked,
                                   int64_t *bytes_transferred)
{
    for (*bytes_transferred = 0; *bytes_transferred < batch->bytes;) {
        sluice_batch_t tail = sluice_batch_skip(batch, *bytes_transferred), part;
        bool should_sieve = select_window(backend, &tail, &part);
        /* Consecutive windows that are not sieved share one lock. */
        while (!should_sieve && part.bytes < tail.bytes) {
            sluice_batch_t remainder = sluice_batch_skip(&tail, part.bytes), next;
            if (select_window(backend, &remainder, &next))
                break;
            part.bytes += next.bytes;
            part.bytes_after = next.bytes_after;
        }
        int64_t part_bytes = 0;
        sluice_status_t status = write_part(backend, &part, should_sieve, is_locked, &part_bytes);
        *bytes_transferred += part_bytes;
        SLUICE_TRY(status);
    }
    return SLUICE_OK;
}
