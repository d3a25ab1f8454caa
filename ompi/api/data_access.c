/* The three forms of every data access call: blocking, nonblocking and split. */
#include "ompi/api/sluice_api.h"
#include "ompi/async/coalesce.h"
#include "ompi/async/operation.h"
#include "ompi/async/rendezvous.h"
#include "ompi/async/split.h"
#include "ompi/collective/collective.h"
#include "ompi/collective/policy.h"
#include "ompi/comm/allreduce.h"
#include "ompi/host/intercept.h"
#include "ompi/pointer/individual_pointer.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/transfer/independent.h"
#include "ompi/types/type_cache.h"
#include "ompi/write_behind/write_behind.h"

#include <inttypes.h>
#include <stdlib.h>

static_assert(+SLUICE_WRITE == SLUICE_OP_WRITE && +SLUICE_COLLECTIVE == SLUICE_OP_COLLECTIVE &&
              +SLUICE_SHARED_POINTER == SLUICE_OP_SHARED);

static int get_profile_op(const sluice_call_t *call)
{
    return call->kind & ~SLUICE_EXPLICIT_OFFSET;
}

/* Only for the profile, so it checks nothing. */
static int64_t get_requested_bytes(const sluice_call_t *call)
{
    MPI_Count size;
    PMPI_Type_size_x(call->datatype, &size);
    return (int64_t)((uint64_t)call->count * size & SLUICE_OFFSET_MAX);
}

static sluice_status_t check_arguments(sluice_access_t *access, const sluice_call_t *call)
{
    const sluice_view_t *view = &access->file->view;
    SLUICE_TRY(sluice_file_check_access(access->file, access->is_write));
    if (!(call->kind & SLUICE_SHARED_POINTER))
        SLUICE_TRY(sluice_file_check_random_access(access->file));
    SLUICE_TRY(sluice_type_describe_buffer(call->buffer, call->count, call->datatype, view->datarep,
                                           &access->memory, &access->bytes));
    if (view->etype_size > 1 && access->bytes % view->etype_size != 0)
        return sluice_fail(SLUICE_ERR_TYPE,
                           "count %" PRId64 " and datatype make %" PRId64
                           " bytes; expected a multiple of the etype's %" PRId64,
                           call->count, access->bytes, view->etype_size);
    if (view->layout->size == 0 && access->bytes > 0 && access->is_write)
        return sluice_fail(SLUICE_ERR_TYPE, "cannot write %" PRId64 " bytes: the filetype has size 0",
                           access->bytes);
    if (view->layout->size == 0)
        access->bytes = 0;
    return sluice_access_detect_gpu_memory(access);
}

/* Sets the access's position, and advances the file pointer that the call uses. */
static sluice_status_t resolve_position(sluice_access_t *access, const sluice_call_t *call)
{
    sluice_file_t *file = access->file;
    if (access->bytes == 0) /* An empty access ignores its offset, which idle ranks may leave invalid. */
        return SLUICE_OK;
    if (call->kind & SLUICE_EXPLICIT_OFFSET) {
        SLUICE_TRY(sluice_view_get_position(&file->view, 0, call->offset, &access->position));
        return sluice_view_check_range(&file->view, access->position, access->bytes);
    }
    if (!(call->kind & SLUICE_SHARED_POINTER))
        return sluice_individual_pointer_reserve(file, access->bytes, &access->position);
    if (access->is_write && file->shared_pointer->component->append)
        return sluice_shared_pointer_append(access);
    return sluice_shared_pointer_reserve(file, access->bytes, &access->position);
}

/* Collective for an ordered call. After a failure, the access is empty. */
static sluice_status_t prepare_access(sluice_access_t *access, sluice_file_t *file, const sluice_call_t *call)
{
    /* Field by field, because clearing the whole struct takes a tenth of a small call's time. */
    access->file = file;
    access->call_name = call->name;
    access->is_write = call->kind & SLUICE_WRITE;
    access->is_dense = false;
    access->peer_count = call->kind & SLUICE_COLLECTIVE ? file->comm->rank_count - 1 : 0;
    access->memory = (sluice_user_buffer_t){.stream = sluice_stream_from_buffer(nullptr)};
    access->position = access->bytes = access->bytes_transferred = 0;
    access->conversion_buffer = nullptr;
    access->bounce = nullptr;
    bool uses_shared_pointer = call->kind & SLUICE_SHARED_POINTER;
    sluice_status_t status =
        file->write_behind ? sluice_write_behind_begin_access(access, uses_shared_pointer) : SLUICE_OK;
    if (!status)
        status = check_arguments(access, call);
    if ((call->kind & SLUICE_ORDERED) == SLUICE_ORDERED)
        status = sluice_shared_pointer_reserve_ordered(file, status, access->bytes, &access->position);
    else if (!status)
        status = resolve_position(access, call);
    if (!status && file->write_behind)
        status = sluice_write_behind_serve_access(access, uses_shared_pointer);
    if (status) {
        access->bytes = 0;
        sluice_access_end(access);
    }
    return status;
}

static void flush_for_collective(sluice_file_t *file, const sluice_call_t *call)
{
    if (file->write_behind && call->kind & SLUICE_COLLECTIVE && file->comm->rank_count > 1)
        sluice_write_behind_flush_collectively(file);
}

SLUICE_INLINE sluice_status_t run_blocking(sluice_file_t *file, const sluice_call_t *call, int64_t *bytes)
{
    sluice_access_t access;
    sluice_coalesce_flush_file(file);
    flush_for_collective(file, call);
    sluice_status_t status = prepare_access(&access, file, call);
    if (call->kind & SLUICE_COLLECTIVE)
        status = sluice_collective_run(&access, status);
    else if (!status)
        status = sluice_transfer_independent(&access);
    if (file->is_atomic) /* the data may be another rank's signal */
        sluice_intercept_record_receive(sluice_intercept);
    *bytes = sluice_access_end(&access);
    return status;
}

/* Not inlined, so that a call without a profile saves no registers for it. */
[[gnu::noinline]] static sluice_status_t run_profiled(sluice_file_t *file, const sluice_call_t *call,
                                                      int64_t *bytes)
{
    int64_t requested = get_requested_bytes(call);
    sluice_status_t status =
        SLUICE_TIMED(file->record, get_profile_op(call), requested, run_blocking(file, call, bytes));
    if (*bytes != requested) /* the profile counts what was transferred */
        sluice_record_get_bin(file->record, get_profile_op(call), requested)->bytes -= requested - *bytes;
    return status;
}

int sluice_file_transfer(sluice_file_t *file, const sluice_call_t *call, int64_t *bytes)
{
    sluice_status_t status = file->record ? run_profiled(file, call, bytes) : run_blocking(file, call, bytes);
    return sluice_file_report(file, call->name, status);
}

static sluice_status_t start_nonblocking(sluice_file_t *file, const sluice_call_t *call, int profile_op,
                                         MPI_Request *request)
{
    sluice_access_t access;
    bool has_planner = call->kind & SLUICE_COLLECTIVE && sluice_has_planner(file);
    int64_t call_number = has_planner ? sluice_rendezvous_count_call(file->rendezvous) : 0;
    *request = MPI_REQUEST_NULL;
    SLUICE_TRY(prepare_access(&access, file, call));
    return sluice_start_nonblocking(&access, profile_op, call_number, request);
}

int sluice_file_start_transfer(sluice_file_t *file, const sluice_call_t *call, MPI_Request *request)
{
    int profile_op = get_profile_op(call) | SLUICE_OP_NONBLOCKING;
    sluice_status_t status = SLUICE_TIMED(file->record, profile_op, get_requested_bytes(call),
                                          start_nonblocking(file, call, profile_op, request));
    return sluice_file_report(file, call->name, status);
}

/* A _begin that fails gets no _end, so it must fail on all ranks. */
static sluice_status_t begin_split(sluice_file_t *file, const sluice_call_t *call)
{
    sluice_operation_t *operation = nullptr;
    sluice_access_t access = {.file = file};
    int64_t position = file->individual_pointer;
    flush_for_collective(file, call);
    sluice_status_t status = sluice_split_create(file, &operation);
    sluice_coalesce_flush_file(file);
    if ((call->kind & SLUICE_ORDERED) == SLUICE_ORDERED)
        status = sluice_allreduce_status(file->comm, status);
    status = sluice_allreduce_status(file->comm, status ? status : prepare_access(&access, file, call));
    if (status) {
        sluice_individual_pointer_set(file, position); /* it has advanced if only another rank failed */
        sluice_access_end(&access);
        free(operation);
        return status;
    }
    sluice_split_begin(operation, &access, call->kind);
    return SLUICE_OK;
}

int sluice_file_begin_split(sluice_file_t *file, const sluice_call_t *call)
{
    int profile_op = get_profile_op(call) | SLUICE_OP_NONBLOCKING;
    sluice_status_t status =
        SLUICE_TIMED(file->record, profile_op, get_requested_bytes(call), begin_split(file, call));
    return sluice_file_report(file, call->name, status);
}

int sluice_file_end_split(sluice_file_t *file, const char *call_name, int kind, int64_t *bytes)
{
    if (file->write_behind && file->comm->rank_count > 1)
        sluice_cache_flush_if_pending();
    sluice_status_t status =
        SLUICE_TIMED(file->record, SLUICE_OP_SPLIT_END, 0, sluice_split_end(file, kind, bytes));
    return sluice_file_report(file, call_name, status);
}
