/* The calls that change or query an open file's size, consistency mode and view. */
#include "ompi/api/file_control.h"

#include "ompi/api/quiesce.h"
#include "ompi/api/sluice_api.h"
#include "ompi/async/coalesce.h"
#include "ompi/collective/small_write_shm.h"
#include "ompi/comm/allreduce.h"
#include "ompi/pointer/individual_pointer.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/lock.h"
#include "ompi/storage/open.h"
#include "ompi/storage/sieve.h"
#include "ompi/storage/transfer.h"
#include "ompi/types/type_cache.h"
#include "ompi/write_behind/write_behind.h"

#include <inttypes.h>

enum { QUIESCE_AND_FLUSH = SLUICE_QUIESCE_OPERATIONS | SLUICE_QUIESCE_FLUSH };

MPI_Comm sluice_file_get_comm(const sluice_file_t *file)
{
    return file->comm->mpi_comm;
}

int sluice_file_get_amode(const sluice_file_t *file, int *amode)
{
    *amode = file->amode;
    return MPI_SUCCESS;
}

static sluice_status_t read_stored_size(sluice_file_t *file, int64_t *size)
{
    sluice_backend_t *backend = &file->backend;
    sluice_coalesce_flush_file(file);
    if (!file->is_atomic || !backend->storage.is_writable)
        return sluice_fs_get_size(&backend->storage, size);
    /* For the standard, this overlaps every access, so it must not see half of one. */
    SLUICE_TRY(sluice_lock_range(backend, SLUICE_LOCK_FOR_ATOMICITY, !backend->storage.is_readable,
                                 (sluice_range_t){}));
    return sluice_unlock_range(backend, sluice_fs_get_size(&backend->storage, size));
}

sluice_status_t sluice_file_read_size(sluice_file_t *file, int64_t *size)
{
    if (!file->write_behind)
        return read_stored_size(file, size);
    int64_t buffered_end = sluice_write_behind_get_end(file);
    SLUICE_TRY(read_stored_size(file, size));
    *size = sluice_max(*size, buffered_end);
    return sluice_write_behind_pop_error(file);
}

int sluice_file_get_size(sluice_file_t *file, int64_t *size)
{
    return sluice_file_report(file, "MPI_File_get_size", sluice_file_read_size(file, size));
}

static sluice_status_t check_size(sluice_file_t *file, int64_t size)
{
    if (size < 0)
        return sluice_fail(SLUICE_ERR_ARG, "size %" PRId64 " is negative", size);
    SLUICE_TRY(sluice_file_check_access(file, true));
    SLUICE_TRY(sluice_backend_check_size_limit(&file->backend, size));
    return sluice_file_check_random_access(file);
}

static sluice_status_t change_size(sluice_file_t *file, int64_t size,
                                   sluice_status_t (*change)(const sluice_storage_t *, int64_t))
{
    sluice_status_t status = sluice_file_quiesce(file, QUIESCE_AND_FLUSH);
    SLUICE_TRY(sluice_allreduce_same(file->comm, status ? status : check_size(file, size), size, "size"));
    sluice_invalidate_client_cache(&file->backend);
    sluice_small_write_set_file_size(file, size);
    return sluice_allreduce_status(file->comm,
                                   file->comm->rank == 0 ? change(&file->backend.storage, size) : SLUICE_OK);
}

int sluice_file_set_size(sluice_file_t *file, int64_t size)
{
    sluice_status_t status =
        SLUICE_TIMED(file->record, SLUICE_OP_RESIZE, 0, change_size(file, size, sluice_fs_set_size));
    if (!status)
        sluice_backend_record_truncation(&file->backend, size);
    return sluice_file_report(file, "MPI_File_set_size", status);
}

int sluice_file_preallocate(sluice_file_t *file, int64_t size)
{
    sluice_status_t status =
        SLUICE_TIMED(file->record, SLUICE_OP_RESIZE, 0, change_size(file, size, sluice_fs_preallocate));
    return sluice_file_report(file, "MPI_File_preallocate", status);
}

int sluice_file_sync(sluice_file_t *file)
{
    sluice_timer_t timer = sluice_timer_start(file->record, SLUICE_OP_SYNC, 0);
    sluice_status_t status = sluice_file_quiesce(file, QUIESCE_AND_FLUSH);
    if (!status && file->backend.storage.is_writable)
        status = sluice_fs_sync(&file->backend.storage);
    status = sluice_allreduce_status(file->comm, status);
    sluice_invalidate_client_cache(&file->backend);
    sluice_timer_stop(timer);
    return sluice_file_report(file, "MPI_File_sync", status);
}

int sluice_file_get_atomicity(const sluice_file_t *file, int *flag)
{
    *flag = file->is_atomic;
    return MPI_SUCCESS;
}

int sluice_file_set_atomicity(sluice_file_t *file, bool is_atomic)
{
    bool needs_locks = is_atomic && file->backend.storage.is_writable;
    sluice_status_t status = sluice_file_quiesce(file, QUIESCE_AND_FLUSH);
    if (!status && needs_locks && file->backend.storage.traits.lacks_global_locks)
        status = sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                             "atomic mode needs locks that reach all ranks, and this mount has none");
    status = sluice_allreduce_same(file->comm, status, is_atomic, "flag");
    if (!status && needs_locks && !file->is_atomic)
        status = sluice_prepare_atomic_locks(file->comm, &file->backend);
    if (!status)
        file->is_atomic = is_atomic;
    return sluice_file_report(file, "MPI_File_set_atomicity", status);
}

static sluice_status_t create_view(const sluice_file_t *file, sluice_view_t *view, int64_t disp,
                                   MPI_Datatype etype, MPI_Datatype filetype, const char *datarep)
{
    if (disp == MPI_DISPLACEMENT_CURRENT && !(file->amode & MPI_MODE_SEQUENTIAL))
        return sluice_fail(SLUICE_ERR_ARG,
                           "disp is MPI_DISPLACEMENT_CURRENT, which needs MPI_MODE_SEQUENTIAL");
    if (disp != MPI_DISPLACEMENT_CURRENT && (disp < 0 || disp > SLUICE_OFFSET_MAX))
        return sluice_fail(SLUICE_ERR_ARG, "disp is %" PRId64 "; expected 0 to 2^62 - 1", disp);
    if (file->split_operation)
        return sluice_fail(SLUICE_ERR_OTHER, "a split collective call is active");
    return sluice_view_create(view, sluice_max(disp, 0), etype, filetype, datarep);
}

int sluice_file_set_view(sluice_file_t *file, int64_t disp, MPI_Datatype etype, MPI_Datatype filetype,
                         const char *datarep, sluice_info_t info, bool *is_info_applied)
{
    sluice_timer_t timer = sluice_timer_start(file->record, SLUICE_OP_SET_VIEW, 0);
    sluice_view_t view = sluice_view_get_default();
    sluice_status_t status = sluice_file_quiesce(file, SLUICE_QUIESCE_OPERATIONS);
    if (!status)
        status = create_view(file, &view, disp, etype, filetype, datarep);
    /* The ranks agree on romio_ds_write together with the view. */
    sluice_hints_t old_hints = file->hints;
    *is_info_applied = !status && sluice_file_set_info(file, info);
    int64_t shared_position, datarep_id = sluice_hash(view.datarep->name);
    bool requests_sieving =
        !status && sluice_sieve_is_requested(&file->backend, file->amode, view.layout->extent_count > 1);
    sluice_reduction_t all = {.flags = requests_sieving, .min = {datarep_id}, .max = {datarep_id}};
    status = sluice_shared_pointer_get_position(file, status, &all, &shared_position);
    if (!status && all.min[0] != all.max[0])
        status = file->comm->rank > 0
                     ? SLUICE_ERR_NOT_SAME
                     : sluice_fail(SLUICE_ERR_NOT_SAME, "datarep differs between ranks: rank 0 has \"%s\"",
                                   datarep);
    if (!status)
        status = sluice_sieve_configure(file->comm, &file->backend, all.flags);
    if (status) {
        sluice_view_free(&view);
        file->hints = old_hints;
        *is_info_applied = false;
    } else {
        if (disp == MPI_DISPLACEMENT_CURRENT)
            view.displacement = sluice_view_get_byte_offset(&file->view, shared_position);
        sluice_view_free(&file->view);
        file->view = view;
        sluice_individual_pointer_set(file, 0);
        sluice_shared_pointer_move(file, -shared_position);
    }
    sluice_timer_stop(timer);
    return sluice_file_report(file, "MPI_File_set_view", status);
}

int sluice_file_get_view(const sluice_file_t *file, int64_t *disp, MPI_Datatype *etype,
                         MPI_Datatype *filetype, char *datarep)
{
    return sluice_file_report(file, "MPI_File_get_view",
                              sluice_view_get(&file->view, disp, etype, filetype, datarep));
}

int sluice_file_get_type_extent(const sluice_file_t *file, MPI_Datatype datatype, int64_t *extent)
{
    return sluice_file_report(file, "MPI_File_get_type_extent",
                              sluice_type_get_extent(datatype, file->view.datarep, extent));
}
