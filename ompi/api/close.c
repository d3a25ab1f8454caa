/* MPI_File_close and MPI_File_delete. */
#include "ompi/api/close.h"

#include "ompi/api/profile_hooks.h"
#include "ompi/api/quiesce.h"
#include "ompi/api/sluice_api.h"
#include "ompi/comm/allreduce.h"
#include "ompi/comm/context_cache.h"
#include "ompi/config/select.h"
#include "ompi/host/host.h"
#include "ompi/host/intercept.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/storage/open.h"
#include "ompi/write_behind/write_behind.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void sluice_file_free(sluice_file_t *file)
{
    sluice_view_free(&file->view);
    sluice_comm_release(file->comm);
    if (file->parent_fd >= 0)
        close(file->parent_fd);
    free(file->path);
    free(file);
}

/* Another handle may have deleted the file first. */
static sluice_status_t delete_on_close(const sluice_file_t *file)
{
    char pinned_path[PATH_MAX];
    int length = snprintf(pinned_path, sizeof pinned_path, "/proc/self/fd/%d/", file->parent_fd);
    bool is_pinned = access(pinned_path, F_OK) == 0;
    const char *slash = strrchr(file->path, '/');
    snprintf(pinned_path + length, sizeof pinned_path - length, "%s", slash ? slash + 1 : file->path);
    sluice_status_t status = sluice_fs_remove(file->backend.storage.fs, is_pinned ? pinned_path : file->path,
                                              file->backend.id.magic);
    return sluice_ignore_error(status, SLUICE_ERR_NO_SUCH_FILE);
}

/* With `is_left_open`, MPI_Finalize is closing the file, when no message can be sent any more. */
static sluice_status_t close_file(sluice_file_t *file, bool is_left_open)
{
    sluice_status_t status = sluice_file_quiesce(file, SLUICE_QUIESCE_OPERATIONS | SLUICE_QUIESCE_CLOSING);
    if (file->write_behind)
        status = sluice_keep_first_error(status, sluice_write_behind_close(file));
    sluice_profile_read_signature(file);
    status = sluice_keep_first_error(status, sluice_backend_close(&file->backend));
    if (!is_left_open)
        status = sluice_profile_reduce_at_close(file, status);

    bool should_delete = file->amode & MPI_MODE_DELETE_ON_CLOSE;
    bool removes_files = should_delete || file->shared_pointer->component->has_aux_files;
    sluice_status_t removal_status = sluice_shared_pointer_close(file, is_left_open);
    if (should_delete && file->comm->rank == 0)
        removal_status = sluice_keep_first_error(removal_status, delete_on_close(file));
    if (!is_left_open) /* no rank returns before the last file has been removed */
        removal_status = removes_files ? sluice_allreduce_status(file->comm, removal_status) : SLUICE_OK;
    return sluice_keep_first_error(status, removal_status);
}

int sluice_file_close(sluice_file_t *file)
{
    sluice_status_t status =
        SLUICE_TIMED(file->record, SLUICE_OP_CLOSE, 0, close_file(file, sluice_host_is_finalized()));
    int error_class = sluice_file_report(file, "MPI_File_close", status);
    if (file->write_behind)
        sluice_intercept->set_close_result(error_class);
    sluice_host_orphan_requests(file->handle);
    sluice_file_free(file);
    return error_class;
}

static sluice_status_t delete_file(const char *path)
{
    const sluice_fs_t *fs;
    sluice_config_load();
    SLUICE_TRY(sluice_strip_prefix(&path, &fs));
    sluice_query_t query = {path, &sluice_config.hints, .rank_count = 1, .node_count = 1,
                            .magic = sluice_fs_get_path_magic(path)};
    SLUICE_TRY(sluice_select_fs(&query, true, &fs));
    return sluice_fs_remove(fs, path, query.magic);
}

int sluice_file_delete(const char *filename)
{
    return sluice_report_mpi_error(delete_file(filename), filename, "MPI_File_delete");
}
