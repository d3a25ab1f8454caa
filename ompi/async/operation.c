#include "ompi/async/operation.h"

#include "ompi/async/coalesce.h"
#include "ompi/async/rendezvous.h"
#include "ompi/async/tuning.h"
#include "ompi/collective/collective.h"
#include "ompi/collective/policy.h"
#include "ompi/config/config.h"
#include "ompi/host/host.h"
#include "ompi/host/progress.h"
#include "ompi/transfer/independent.h"

#include <stdlib.h>

/* The operations that have a request and that no thread is waiting for, in the order in which the worker runs
 * them. The mutex is never held during I/O or a call to the program. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, sluice_operation) operations = TAILQ_HEAD_INITIALIZER(operations);
static atomic_int operation_count;
/* Two-phase I/O in a wait needs the worker, so collective operations pause while this is positive. */
static atomic_int two_phase_count;

/* The user's conversion functions may call MPI. Atomic accesses take effect in call order. */
static bool may_use_worker(const sluice_access_t *access)
{
    return access->bytes > 0 && !access->file->view.datarep->extent_fn &&
           sluice_datarep_callback_depth == 0 && !access->file->is_atomic;
}

static bool should_use_worker(const sluice_access_t *access)
{
    const sluice_file_t *file = access->file;
    int64_t min_bytes = sluice_config_get_threshold(sluice_config.worker_min_size, SLUICE_WORKER_MIN_BYTES);
    bool has_many_requests =
        !file->backend.fbtl->has_fast_noncontiguous &&
        access->bytes / sluice_layout_get_mean_length(file->view.layout) >= SLUICE_WORKER_MIN_REQUESTS;
    return (access->bytes >= min_bytes || has_many_requests) && may_use_worker(access);
}

static bool gains_from_aggregation(const sluice_access_t *access)
{
    sluice_batch_t batch;
    sluice_access_get_batch(access, &batch);
    return may_use_worker(access) && sluice_may_aggregate(access->file, &batch) &&
           !sluice_prefers_independent_io(access->file, &batch);
}

static sluice_status_t transfer_inline(sluice_access_t *access)
{
    return sluice_flush_collective_write(access, sluice_transfer_timed(access));
}

/* A write takes a request for each extent, whereas a read can sieve. */
static sluice_status_t transfer_until_suspended(sluice_access_t *access)
{
    int64_t extent_length =
        access->is_write ? sluice_layout_get_mean_length(access->file->view.layout) : INT64_MAX;
    int64_t first_limit = sluice_min(extent_length, SLUICE_SLICE_EXTENT_BYTES) * SLUICE_SLICE_EXTENTS;
    for (int64_t limit = first_limit; access->bytes > 0 && two_phase_count == 0;) {
        SLUICE_TRY(sluice_transfer_slice(access, limit));
        limit = sluice_min(2 * limit, SLUICE_SLICE_GROWTH * first_limit);
    }
    return SLUICE_OK;
}

static void run_on_worker(sluice_task_t *task)
{
    sluice_operation_t *operation = (sluice_operation_t *)task;
    sluice_access_t *access = &operation->access;
    int profile_op =
        operation->kind & SLUICE_OP_COLLECTIVE ? SLUICE_OP_WORKER_COLLECTIVE_IO : SLUICE_OP_WORKER_IO;
    int64_t bytes = access->bytes;
    sluice_record_t *record = access->file->record;
    auto transfer = operation->call_number ? transfer_until_suspended : sluice_transfer_independent;
    operation->status = SLUICE_TIMED(record, profile_op, bytes, transfer(access));
    if (record)
        sluice_record_get_bin(record, profile_op, bytes)->bytes -= access->bytes;
    if (operation->status || access->bytes == 0)
        operation->status = sluice_flush_collective_write(access, operation->status);
    if (operation->status)
        sluice_error_report(access->file->path, access->call_name);
}

static bool is_finished(sluice_operation_t *operation)
{
    return !sluice_task_is_pending(&operation->task) && (operation->status || operation->access.bytes == 0);
}

static void resume_if_suspended(sluice_operation_t *operation)
{
    if (two_phase_count == 0 && !sluice_task_is_pending(&operation->task) && !is_finished(operation))
        sluice_worker_submit(&operation->task);
}

static void remove_from_list(sluice_operation_t *operation)
{
    TAILQ_REMOVE(&operations, operation, link);
    operation_count--;
    *sluice_host_get_request_operation(operation->request) = nullptr;
}

static void complete_request(sluice_access_t *access, MPI_Request request, sluice_status_t status)
{
    int error_class = sluice_file_report(access->file, access->call_name, status);
    sluice_host_complete_request(request, error_class, sluice_access_end(access));
}

static void complete_operation(sluice_operation_t *operation)
{
    sluice_file_t *file = operation->access.file;
    complete_request(&operation->access, operation->request, operation->status);
    sluice_layout_release(operation->memory_layout);
    free(operation);
    file->pending_operation_count--;
}

/* Stops at the first unfinished operation, so its cost does not grow with their number. */
static int poll_operations()
{
    int completed_count = 0;
    for (; operation_count > 0 && pthread_mutex_trylock(&mutex) == 0; completed_count++) {
        sluice_operation_t *operation = TAILQ_FIRST(&operations);
        bool is_done = operation && is_finished(operation);
        if (is_done)
            remove_from_list(operation);
        else if (operation)
            resume_if_suspended(operation);
        pthread_mutex_unlock(&mutex);
        if (!is_done)
            break;
        complete_operation(operation);
    }
    return completed_count;
}

void sluice_operation_wait(sluice_operation_t *operation)
{
    for (; !is_finished(operation); sluice_progress_and_sleep(&operation->task))
        resume_if_suspended(operation);
}

/* Every rank is waiting for this call, so they aggregate what their workers have not transferred yet. */
static void aggregate_remainder(sluice_operation_t *operation)
{
    two_phase_count++;
    while (sluice_task_is_pending(&operation->task))
        sluice_progress_and_sleep(&operation->task);
    operation->status = sluice_collective_aggregate(&operation->access, operation->status, &(bool){});
    two_phase_count--;
    resume_if_suspended(operation);
    pthread_mutex_lock(&mutex);
    for (sluice_operation_t *other = TAILQ_FIRST(&operations); other; other = TAILQ_NEXT(other, link))
        resume_if_suspended(other);
    pthread_mutex_unlock(&mutex);
}

/* Called in MPI_Wait and MPI_Waitall, which cannot return before the request is complete. */
static void wait_for_request(MPI_Request request)
{
    pthread_mutex_lock(&mutex);
    sluice_operation_t *operation = *sluice_host_get_request_operation(request);
    if (operation)
        remove_from_list(operation);
    pthread_mutex_unlock(&mutex);
    if (!operation)
        return;
    sluice_file_t *file = operation->access.file;
    if (operation->call_number && pthread_mutex_trylock(&file->collective->mutex) == 0) {
        if (sluice_rendezvous_run(file->rendezvous, operation->call_number, &operation->task))
            aggregate_remainder(operation);
        pthread_mutex_unlock(&file->collective->mutex);
    }
    sluice_operation_wait(operation);
    complete_operation(operation);
}

static void submit_operation(sluice_operation_t *operation)
{
    if (operation->access.memory.stream.layout)
        operation->memory_layout =
            sluice_layout_retain((sluice_layout_t *)operation->access.memory.stream.layout);
    operation->task.run = run_on_worker;
    if (!is_finished(operation))
        sluice_worker_submit(&operation->task);
}

void sluice_operation_start_split(sluice_operation_t *operation)
{
    sluice_access_t *access = &operation->access;
    if (!is_finished(operation) && !should_use_worker(access))
        operation->status = transfer_inline(access);
    if (operation->status)
        sluice_error_report(access->file->path, access->call_name);
    submit_operation(operation);
}

static void start_with_request(sluice_operation_t *operation)
{
    submit_operation(operation);
    sluice_progress_register(poll_operations);
    sluice_host_register_wait_hook(wait_for_request);
    operation->access.file->pending_operation_count++;
    pthread_mutex_lock(&mutex);
    TAILQ_INSERT_TAIL(&operations, operation, link);
    operation_count++;
    *sluice_host_get_request_operation(operation->request) = operation;
    pthread_mutex_unlock(&mutex);
}

sluice_status_t sluice_start_nonblocking(sluice_access_t *access, int profile_op, int64_t call_number,
                                         MPI_Request *request)
{
    sluice_file_t *file = access->file;
    if ((*request = sluice_host_create_request(file->handle)) == MPI_REQUEST_NULL) {
        sluice_access_end(access);
        return sluice_fail_memory();
    }
    /* A small write that overtook a large one would make the file look complete too early. */
    bool must_queue = access->is_write && file->pending_operation_count > 0 && may_use_worker(access);
    if (!call_number && !must_queue && sluice_coalesce_enqueue(access, profile_op, *request)) {
        sluice_file_log_route(file, access->call_name, "coalesced");
        return SLUICE_OK;
    }
    sluice_coalesce_flush_file(file);
    if (call_number && !gains_from_aggregation(access))
        call_number = 0;
    sluice_operation_t *operation =
        call_number || must_queue || should_use_worker(access) ? malloc(sizeof *operation) : nullptr;
    sluice_file_log_route(file, access->call_name, operation ? "worker" : "inline");
    if (operation) {
        *operation = (sluice_operation_t){
            .access = *access, .kind = profile_op, .call_number = call_number, .request = *request};
        start_with_request(operation);
    } else {
        complete_request(access, *request, transfer_inline(access));
    }
    return SLUICE_OK;
}

void sluice_operations_drain(sluice_file_t *file)
{
    for (poll_operations(); file->pending_operation_count > 0; poll_operations())
        sluice_progress_and_sleep(nullptr);
}

void sluice_operations_abandon(sluice_file_t *file)
{
    sluice_worker_wait_all();
    pthread_mutex_lock(&mutex);
    for (sluice_operation_t *operation = TAILQ_FIRST(&operations); operation;
         operation = TAILQ_NEXT(operation, link))
        if (operation->access.file == file)
            remove_from_list(operation);
    pthread_mutex_unlock(&mutex);
}
