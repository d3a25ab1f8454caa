#include "ompi/async/split.h"

#include "ompi/async/operation.h"
#include "ompi/collective/collective.h"

#include <stdlib.h>

static sluice_status_t fail_active_call(const sluice_operation_t *active)
{
    return sluice_fail(SLUICE_ERR_OTHER, "the active split collective call is %s",
                       active ? active->access.call_name : "none");
}

sluice_status_t sluice_split_create(sluice_file_t *file, sluice_operation_t **operation)
{
    if (file->split_operation)
        return fail_active_call(file->split_operation);
    return (*operation = malloc(sizeof **operation)) ? SLUICE_OK : sluice_fail_memory();
}

void sluice_split_begin(sluice_operation_t *operation, const sluice_access_t *access, int kind)
{
    *operation = (sluice_operation_t){.access = *access, .kind = kind, .request = MPI_REQUEST_NULL};
    operation->status =
        sluice_collective_aggregate(&operation->access, SLUICE_OK, &operation->is_status_global);
    sluice_operation_start_split(operation);
    access->file->split_operation = operation;
}

sluice_status_t sluice_split_end(sluice_file_t *file, int kind, int64_t *bytes)
{
    sluice_operation_t *operation = file->split_operation;
    *bytes = 0;
    if (!operation || operation->kind != kind)
        return fail_active_call(operation);
    sluice_operation_wait(operation);
    sluice_status_t status = operation->status;
    if (!operation->is_status_global)
        status = sluice_collective_complete(&operation->access, status);
    *bytes = sluice_access_end(&operation->access);
    sluice_split_free(file);
    return status;
}

void sluice_split_free(sluice_file_t *file)
{
    if (!file->split_operation)
        return;
    sluice_layout_release(file->split_operation->memory_layout);
    sluice_access_end(&file->split_operation->access);
    free(file->split_operation);
    file->split_operation = nullptr;
}
