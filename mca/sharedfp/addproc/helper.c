#include "mca/sharedfp/addproc/helper.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct helper {
    int64_t id;    /* the same on all of its ranks */
    MPI_Comm comm; /* MPI_COMM_NULL once this rank has detached */
    MPI_Group group;
    pthread_mutex_t mutex; /* allows one outstanding request, so that a thread receives its own reply */
    helper_t *next;
};

static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static helper_t *helpers;
static const sluice_sharedfp_services_t *_Atomic services;

/* The helper has no slot of its own, so a rank yields its core while it waits for the reply. */
static sluice_status_t exchange_messages(MPI_Comm comm, const addproc_request_t *request, int64_t *reply)
{
    if (comm == MPI_COMM_NULL)
        return sluice_fail(SLUICE_ERR_OTHER, "MPI_Finalize has stopped the helper of sharedfp addproc");
    int result = PMPI_Send(request, ADDPROC_REQUEST_WORDS, MPI_INT64_T, 0, ADDPROC_TAG, comm);
    SLUICE_TRY(services->check_mpi(result));
    MPI_Request recv_request;
    SLUICE_TRY(services->check_mpi(PMPI_Irecv(reply, 1, MPI_INT64_T, 0, ADDPROC_TAG, comm, &recv_request)));
    for (int is_complete = 0; !is_complete;) {
        sched_yield();
        SLUICE_TRY(services->check_mpi(PMPI_Test(&recv_request, &is_complete, MPI_STATUS_IGNORE)));
    }
    return SLUICE_OK;
}

sluice_status_t execute_request(helper_t *helper, addproc_request_t request, int64_t *reply)
{
    pthread_mutex_lock(&helper->mutex);
    sluice_status_t status = exchange_messages(helper->comm, &request, reply);
    pthread_mutex_unlock(&helper->mutex);
    return status;
}

/* Unlike MPI_Comm_disconnect, MPI_Comm_free does not synchronize, so ranks may detach in any order. */
static void detach_from_helpers()
{
    for (helper_t *helper = helpers; helper; helper = helper->next) {
        (void)execute_request(helper, (addproc_request_t){.type = ADDPROC_DETACH}, &(int64_t){});
        PMPI_Comm_free(&helper->comm);
        PMPI_Group_free(&helper->group);
    }
    helpers = nullptr;
}

static bool can_serve(const helper_t *helper, MPI_Comm comm)
{
    int missing_rank_count = 1;
    MPI_Group group, difference;
    PMPI_Comm_group(comm, &group);
    if (PMPI_Group_difference(group, helper->group, &difference) == MPI_SUCCESS) {
        PMPI_Group_size(difference, &missing_rank_count);
        PMPI_Group_free(&difference);
    }
    PMPI_Group_free(&group);
    return missing_rank_count == 0;
}

static helper_t *find_helper(MPI_Comm comm)
{
    helper_t *found = nullptr;
    pthread_mutex_lock(&list_mutex);
    for (helper_t *helper = helpers; helper; helper = helper->next)
        if ((!found || helper->id < found->id) && can_serve(helper, comm))
            found = helper;
    pthread_mutex_unlock(&list_mutex);
    return found;
}

/* mpirun aborts the job if it cannot execute a spawned program, so that is checked first. */
static sluice_status_t locate_program(char program[PATH_MAX])
{
    Dl_info library;
    const char *library_path = dladdr(&helpers, &library) ? library.dli_fname : "";
    const char *build_suffix = strstr(library_path, "components/.libs/");
    char path[PATH_MAX] = PKGLIBEXECDIR "/sluice-addproc";
    if (build_suffix)
        snprintf(path, sizeof path, "%.*ssluice-addproc", (int)(build_suffix - library_path), library_path);
    if (!realpath(path, program) || access(program, X_OK) != 0)
        return sluice_fail(SLUICE_ERR_OTHER, "sharedfp addproc cannot execute its helper %s: %m", path);
    return SLUICE_OK;
}

static sluice_status_t spawn_helper(const sluice_sharedfp_context_t *context, const char *program,
                                    helper_t *helper)
{
    MPI_Info info;
    PMPI_Info_create(&info);
    PMPI_Info_set(info, "map_by", "slot:OVERSUBSCRIBE");
    PMPI_Info_set(info, "bind_to", "none");
    PMPI_Info_set(info, "wdir", "/");
    int result = PMPI_Comm_spawn(program, MPI_ARGV_NULL, 1, info, 0, *(const MPI_Comm *)context->mpi_comm,
                                 &helper->comm, MPI_ERRCODES_IGNORE);
    PMPI_Info_free(&info);
    if (result != MPI_SUCCESS)
        return sluice_fail(SLUICE_ERR_OTHER, "MPI_Comm_spawn of %s failed with error %d", program, result);

    helper->id = context->open_id;
    PMPI_Comm_set_errhandler(helper->comm, MPI_ERRORS_RETURN);
    PMPI_Comm_group(helper->comm, &helper->group);
    pthread_mutex_init(&helper->mutex, nullptr);
    pthread_mutex_lock(&list_mutex);
    helper->next = helpers;
    helpers = helper;
    pthread_mutex_unlock(&list_mutex);
    if (!helper->next)
        services->register_finalize_hook(detach_from_helpers);
    return SLUICE_OK;
}

static sluice_status_t start_helper(const sluice_sharedfp_context_t *context, helper_t **result)
{
    char program[PATH_MAX] = "";
    helper_t *helper = malloc(sizeof *helper);
    sluice_status_t status = helper ? SLUICE_OK : sluice_fail_memory();
    /* The finalize hook has already run, so a new helper would never exit. */
    if (!status && services->has_finalize_begun())
        status = sluice_fail(SLUICE_ERR_OTHER, "sharedfp addproc cannot spawn within MPI_Finalize");
    /* Only rank 0 was queried, and the others may have different transports. */
    if (!status && !services->can_spawn())
        status = sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION, "sharedfp addproc: " NO_TRANSPORT_MESSAGE);
    if (!status)
        status = locate_program(program);
    status = services->allreduce(context, status, nullptr);
    if (!status && helper)
        status = spawn_helper(context, program, helper);
    if (status)
        free(helper);
    else
        *result = helper;
    return status;
}

sluice_status_t acquire_helper(const sluice_sharedfp_context_t *context, helper_t **helper)
{
    /* Another thread may be spawning a helper, which only some ranks have listed so far. */
    services = context->services;
    helper_t *found = find_helper(*(const MPI_Comm *)context->mpi_comm);
    int64_t id = found ? found->id : 0;
    sluice_reduction_t ids = {.min = {id}, .max = {id}};
    SLUICE_TRY(services->allreduce(context, SLUICE_OK, &ids));
    *helper = ids.min[0] == ids.max[0] ? found : nullptr;
    return *helper ? SLUICE_OK : start_helper(context, helper);
}
