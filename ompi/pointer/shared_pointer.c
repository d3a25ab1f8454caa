#include "ompi/pointer/shared_pointer.h"

#include "ompi/comm/allreduce.h"
#include "ompi/config/config.h"
#include "ompi/host/host.h"
#include "ompi/host/intercept.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "ompi/storage/transfer.h"
#include "ompi/transfer/tuning.h"

#include <stdlib.h>

static sluice_status_t run_allreduce(const sluice_sharedfp_context_t *context, sluice_status_t status,
                                     sluice_reduction_t *values)
{
    sluice_comm_t *comm = ((const sluice_shared_pointer_t *)context)->comm;
    return values ? sluice_allreduce(comm, status, values) : sluice_allreduce_status(comm, status);
}

static sluice_status_t run_broadcast(const sluice_sharedfp_context_t *context, void *buffer, int size)
{
    return sluice_check_mpi(PMPI_Bcast(buffer, size, MPI_BYTE, 0, *(const MPI_Comm *)context->mpi_comm));
}

static sluice_status_t verify_locks(const sluice_sharedfp_context_t *context, const sluice_storage_t *storage)
{
    int64_t holder_count;
    SLUICE_TRY(
        sluice_count_lock_holders(((const sluice_shared_pointer_t *)context)->comm, storage, &holder_count));
    if (holder_count == 1)
        return SLUICE_OK;
    return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                       "%d ranks acquired the same exclusive lock; expected 1", (int)holder_count);
}

const sluice_sharedfp_services_t sluice_sharedfp_services = {run_allreduce,
                                                             run_broadcast,
                                                             verify_locks,
                                                             sluice_check_mpi,
                                                             sluice_host_register_finalize_hook,
                                                             sluice_host_has_finalize_begun,
                                                             sluice_host_can_spawn};

/* `fallback` is SLUICE_FALLBACK_NONE unless every component has failed to open. */
static sluice_status_t start_component(sluice_file_t *file, int64_t id, sluice_fallback_t fallback)
{
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    sluice_comm_t *comm = file->comm;
    auto entry = sluice_framework_find_id(&sluice_config.frameworks[SLUICE_SHAREDFP], id);
    if (!entry)
        return sluice_fail(SLUICE_ERR_NOT_SAME,
                           "this rank lacks the sharedfp component that rank 0 selected");
    const sluice_sharedfp_t *component = (const sluice_sharedfp_t *)entry->component;
    pointer->context = (sluice_sharedfp_context_t){&sluice_sharedfp_services,
                                                   &comm->mpi_comm,
                                                   comm->rank,
                                                   comm->rank_count,
                                                   comm->node_count,
                                                   file->path,
                                                   comm->open_id,
                                                   comm->shared_counter,
                                                   &file->backend.storage,
                                                   .is_fallback = fallback != SLUICE_FALLBACK_NONE};
    if (component->state_size > 0 && !(pointer->context.state = calloc(1, component->state_size)))
        return sluice_fail_memory();
    if (comm->rank == 0 && comm->shared_counter)
        *comm->shared_counter = 0;
    pointer->component = component;
    SLUICE_TRY(component->start ? component->start(&pointer->context) : SLUICE_OK);
    if (fallback != SLUICE_FALLBACK_NEEDS_PROGRESS)
        return SLUICE_OK;
    return sluice_host_create_counter(comm->mpi_comm, SLUICE_TAG_COUNTER, &pointer->fallback_counter);
}

sluice_status_t sluice_shared_pointer_start(sluice_file_t *file, int64_t component_id, int64_t position)
{
    *file->shared_pointer = (sluice_shared_pointer_t){
        .comm = file->comm, .base = position, .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    return start_component(file, component_id, SLUICE_FALLBACK_NONE);
}

/* Returns the ID of the component at `index` of the ranking, or 0 if it is not to be tried. One of priority 0
 * (addproc) is too costly to replace a working fallback, unless the user has named it. */
static int64_t get_candidate_id(const sluice_ranking_t *ranking, int index, sluice_fallback_t fallback)
{
    const sluice_component_entry_t *entry = index < ranking->count ? ranking->entries[index] : nullptr;
    if (!entry || (entry->priority == 0 && !entry->is_named && fallback == SLUICE_FALLBACK_NEEDS_PROGRESS))
        return 0;
    return sluice_component_get_id(entry);
}

sluice_status_t sluice_shared_pointer_open(sluice_file_t *file, const sluice_ranking_t *ranking,
                                           bool is_threaded)
{
    enum { NEXT_ID, FALLBACK }; /* maxima */
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    sluice_sharedfp_context_t *context = &pointer->context;
    sluice_fallback_t best_fallback = SLUICE_FALLBACK_NONE;
    int64_t fallback_id = 0;
    pointer->is_threaded = is_threaded;
    for (int index = 1; pointer->component && pointer->component->open && !context->is_fallback; index++) {
        const char *name = pointer->component->base.name;
        sluice_status_t status = pointer->component->open(context);
        int64_t next_id = get_candidate_id(ranking, index, sluice_max(best_fallback, context->fallback));
        sluice_reduction_t all = {.max = {next_id, context->fallback}};
        status = sluice_allreduce(file->comm, status, &all);
        if (all.max[FALLBACK] > best_fallback) {
            best_fallback = all.max[FALLBACK];
            fallback_id = sluice_hash(name);
        }
        next_id = all.max[NEXT_ID];
        if (!status || !(next_id || fallback_id))
            return status;
        const char *message = sluice_error_pop_message();
        if (*message && sluice_config.frameworks[SLUICE_SHAREDFP].verbose > 0)
            sluice_log("%s: sharedfp %s failed to open on rank %d: %s", file->path, name, context->rank,
                       message);
        (void)sluice_shared_pointer_close(file, false);
        status = next_id ? start_component(file, next_id, SLUICE_FALLBACK_NONE)
                         : start_component(file, fallback_id, best_fallback);
        SLUICE_TRY(sluice_allreduce_status(file->comm, status));
    }
    return SLUICE_OK;
}

sluice_status_t sluice_shared_pointer_close(sluice_file_t *file, bool is_left_open)
{
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    const sluice_sharedfp_t *component = pointer->component;
    pointer->context.is_left_open = is_left_open;
    sluice_host_free_counter(pointer->fallback_counter);
    sluice_status_t status = component && component->close ? component->close(&pointer->context) : SLUICE_OK;
    if (pointer->has_appended)
        sluice_log("%s: the logs of rank %d were not merged: see sluice recover --help", file->path,
                   file->comm->rank);
    free(pointer->context.state);
    pointer->context.state = nullptr;
    pointer->component = nullptr;
    pointer->fallback_counter = nullptr;
    return status;
}

static void lock_pointer(sluice_file_t *file)
{
    if (file->shared_pointer->is_threaded)
        pthread_mutex_lock(&file->shared_pointer->mutex);
}

/* The barrier comes first: until all ranks are in the call, one of them may be waiting for those threads. */
sluice_status_t sluice_shared_pointer_lock(sluice_file_t *file)
{
    if (file->shared_pointer->is_threaded)
        SLUICE_TRY(sluice_allreduce_status(file->comm, SLUICE_OK));
    lock_pointer(file);
    return SLUICE_OK;
}

sluice_status_t sluice_shared_pointer_unlock(sluice_file_t *file, sluice_status_t status)
{
    if (file->shared_pointer->is_threaded)
        pthread_mutex_unlock(&file->shared_pointer->mutex);
    return status;
}

static sluice_status_t write_merged_batch(void *backend, const sluice_batch_t *batch)
{
    return sluice_backend_transfer(backend, batch, false, &(int64_t){});
}

static sluice_merge_target_t get_merge_target(sluice_file_t *file)
{
    const sluice_view_t *view = &file->view;
    return (sluice_merge_target_t){file->shared_pointer->base,
                                   view->displacement,
                                   view->filetype_extent,
                                   view->filetype_layout,
                                   view->layout,
                                   write_merged_batch,
                                   &file->backend};
}

static sluice_status_t get_next_batch(void *access, sluice_batch_t *batch)
{
    SLUICE_TRY(sluice_access_load(access, SLUICE_LOG_CONVERSION_BYTES, batch));
    return sluice_access_advance(access, batch, batch->bytes);
}

static sluice_status_t append_access(sluice_access_t *access)
{
    sluice_shared_pointer_t *pointer = access->file->shared_pointer;
    sluice_merge_target_t target = get_merge_target(access->file);
    SLUICE_TRY(sluice_view_check_range(&access->file->view, target.position, access->bytes));
    sluice_data_iterator_t data = {access->bytes, get_next_batch, access};
    sluice_status_t status = pointer->component->append(&pointer->context, &target, &data);
    pointer->has_appended = true; /* even a failure may leave an empty log, for the merge to remove */
    if (status) {
        sluice_access_end(access);
        access->memory.stream.position = 0;
    }
    return status;
}

sluice_status_t sluice_shared_pointer_append(sluice_access_t *access)
{
    lock_pointer(access->file);
    return sluice_shared_pointer_unlock(access->file, append_access(access));
}

void sluice_shared_pointer_move(sluice_file_t *file, int64_t bytes)
{
    file->shared_pointer->base += bytes;
}

/* Collective, once the ranks know that one of them has appended. */
static sluice_status_t merge_logs(sluice_file_t *file)
{
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    lock_pointer(file);
    sluice_merge_target_t target = get_merge_target(file);
    int64_t bytes;
    bool had_appended = atomic_exchange(&pointer->has_appended, false);
    sluice_status_t status = pointer->component->merge(&pointer->context, &target, &bytes);
    if (!status)
        pointer->base += bytes;
    else if (had_appended)
        pointer->has_appended = true;
    sluice_invalidate_client_cache(&file->backend);
    return sluice_shared_pointer_unlock(file, status);
}

sluice_status_t sluice_shared_pointer_merge(sluice_file_t *file)
{
    if (!file->shared_pointer->component->merge)
        return SLUICE_OK;
    sluice_reduction_t all = {.flags = file->shared_pointer->has_appended};
    SLUICE_TRY(sluice_allreduce(file->comm, SLUICE_OK, &all));
    return all.flags ? merge_logs(file) : SLUICE_OK;
}

sluice_status_t sluice_shared_pointer_merge_independently(sluice_file_t *file)
{
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    sluice_merge_target_t target = get_merge_target(file);
    if (pointer->has_appended)
        SLUICE_TRY(pointer->component->merge_independently(&pointer->context, &target));
    pointer->has_appended = false;
    return SLUICE_OK;
}

static sluice_status_t reserve_range(sluice_file_t *file, int64_t bytes, int64_t *position)
{
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    /* The counter cannot decrease, so first refuse what this rank can tell is out of range. */
    SLUICE_TRY(sluice_view_check_range(&file->view, pointer->base + pointer->bytes_added, bytes));
    SLUICE_TRY(pointer->fallback_counter ? sluice_host_fetch_add(pointer->fallback_counter, bytes, position)
                                         : pointer->component->fetch_add(&pointer->context, bytes, position));
    sluice_intercept_record_receive(sluice_intercept);
    pointer->bytes_added += bytes;
    *position += pointer->base;
    return sluice_view_check_range(&file->view, *position, bytes);
}

sluice_status_t sluice_shared_pointer_reserve(sluice_file_t *file, int64_t bytes, int64_t *position)
{
    lock_pointer(file);
    return sluice_shared_pointer_unlock(file, reserve_range(file, bytes, position));
}

sluice_status_t sluice_shared_pointer_get_position(sluice_file_t *file, sluice_status_t status,
                                                   sluice_reduction_t *values, int64_t *position)
{
    values->sum[0] = file->shared_pointer->bytes_added;
    SLUICE_TRY(sluice_allreduce(file->comm, status, values));
    *position = file->shared_pointer->base + values->sum[0];
    return SLUICE_OK;
}

static sluice_status_t reserve_ordered_range(sluice_file_t *file, sluice_status_t status, int64_t bytes,
                                             int64_t *position)
{
    enum { BYTES, COUNTER }; /* sums */
    sluice_shared_pointer_t *pointer = file->shared_pointer;
    /* All ranks must reach the same result, so they check against the smallest of the views in use. */
    sluice_reduction_t all = {.flags = pointer->has_appended,
                              .sum = {bytes, pointer->bytes_added},
                              .min = {bytes > 0 ? file->view.layout->size : SLUICE_OFFSET_MAX}};
    SLUICE_TRY(sluice_allreduce_scan(file->comm, status, &all, position));
    if (all.flags)
        SLUICE_TRY(merge_logs(file));
    int64_t start = pointer->base + all.sum[COUNTER];
    SLUICE_TRY(sluice_check_offset_limit(all.sum[BYTES], all.min[0] - start));
    *position += start;
    pointer->base += all.sum[BYTES];
    return SLUICE_OK;
}

sluice_status_t sluice_shared_pointer_reserve_ordered(sluice_file_t *file, sluice_status_t status,
                                                      int64_t bytes, int64_t *position)
{
    SLUICE_TRY(sluice_shared_pointer_lock(file));
    return sluice_shared_pointer_unlock(file, reserve_ordered_range(file, status, bytes, position));
}
