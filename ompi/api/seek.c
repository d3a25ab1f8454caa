/* The calls that move or query a file pointer. Users count etypes; the engine counts bytes. */
#include "ompi/api/file_control.h"
#include "ompi/api/quiesce.h"
#include "ompi/api/sluice_api.h"
#include "ompi/comm/allreduce.h"
#include "ompi/pointer/individual_pointer.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/write_behind/write_behind.h"

static sluice_status_t resolve_seek(sluice_file_t *file, int64_t current, int64_t offset, int whence,
                                    int64_t *position)
{
    int64_t base = whence == MPI_SEEK_CUR ? current : 0, size;
    if (whence == MPI_SEEK_END) {
        SLUICE_TRY(sluice_file_read_size(file, &size));
        base = sluice_view_get_end_position(&file->view, size);
    }
    return sluice_view_get_position(&file->view, base, offset, position);
}

int sluice_file_seek(sluice_file_t *file, int64_t offset, int whence)
{
    int64_t position;
    sluice_status_t status = sluice_file_check_random_access(file);
    if (!status && file->write_behind)
        status = sluice_write_behind_pop_error(file);
    if (!status && !(status = resolve_seek(file, file->individual_pointer, offset, whence, &position)))
        sluice_individual_pointer_set(file, position);
    return sluice_file_report(file, "MPI_File_seek", status);
}

int sluice_file_get_position(const sluice_file_t *file, int64_t *offset)
{
    *offset = file->individual_pointer / file->view.etype_size;
    return sluice_file_report(file, "MPI_File_get_position", sluice_file_check_random_access(file));
}

int sluice_file_get_byte_offset(const sluice_file_t *file, int64_t offset, int64_t *disp)
{
    int64_t position = 0;
    sluice_status_t status = sluice_view_get_position(&file->view, 0, offset, &position);
    *disp = sluice_view_get_byte_offset(&file->view, position);
    return sluice_file_report(file, "MPI_File_get_byte_offset", status);
}

static sluice_status_t seek_shared(sluice_file_t *file, int64_t offset, int whence)
{
    int64_t current;
    sluice_status_t status = sluice_file_quiesce(file, whence == MPI_SEEK_END ? SLUICE_QUIESCE_FLUSH : 0);
    sluice_reduction_t all = {.min = {offset, whence}, .max = {offset, whence}}, target = {};
    SLUICE_TRY(sluice_shared_pointer_get_position(
        file, status ? status : sluice_file_check_random_access(file), &all, &current));
    SLUICE_TRY(sluice_check_same(file->comm, all.min[0], all.max[0], "offset"));
    SLUICE_TRY(sluice_check_same(file->comm, all.min[1], all.max[1], "whence"));
    /* One rank finds the end of the file, and none can move it before that. */
    status = file->comm->rank == 0 ? resolve_seek(file, current, offset, whence, &target.max[0]) : SLUICE_OK;
    SLUICE_TRY(sluice_allreduce(file->comm, status, &target));
    sluice_shared_pointer_move(file, target.max[0] - current);
    return SLUICE_OK;
}

int sluice_file_seek_shared(sluice_file_t *file, int64_t offset, int whence)
{
    sluice_status_t status = sluice_shared_pointer_lock(file);
    if (!status)
        status = sluice_shared_pointer_unlock(file, seek_shared(file, offset, whence));
    return sluice_file_report(file, "MPI_File_seek_shared", status);
}

int sluice_file_get_position_shared(sluice_file_t *file, int64_t *offset)
{
    int64_t position = 0;
    sluice_status_t status = sluice_shared_pointer_reserve(file, 0, &position);
    *offset = position / file->view.etype_size;
    return sluice_file_report(file, "MPI_File_get_position_shared", status);
}
