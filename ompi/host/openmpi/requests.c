/* Real Open MPI requests, which every Wait and Test call knows, and its progress engine. */
#include "ompi_config.h"

#include "ompi/request/request.h"
#include "opal/runtime/opal_progress.h"

#include "ompi/host/openmpi/module.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

typedef struct sluice_request {
    ompi_request_t super;
    LIST_ENTRY(sluice_request) link; /* in `failed_requests`, after an error */
    void *_Atomic operation;
} sluice_request_t;

/* Waiting for one of these calls its file's error handler. */
static LIST_HEAD(, sluice_request) failed_requests;
static pthread_mutex_t failed_lock = PTHREAD_MUTEX_INITIALIZER;

static void destruct_request(sluice_request_t *request)
{
    if (request->super.req_status.MPI_ERROR == MPI_SUCCESS)
        return;
    pthread_mutex_lock(&failed_lock);
    LIST_REMOVE(request, link);
    pthread_mutex_unlock(&failed_lock);
}

static OBJ_CLASS_INSTANCE(sluice_request_t, ompi_request_t, nullptr, destruct_request);

static int free_request(ompi_request_t **handle)
{
    ompi_request_t *request = *handle;
    *handle = MPI_REQUEST_NULL;
    OMPI_REQUEST_FINI(request);
    OBJ_RELEASE(request);
    return OMPI_SUCCESS;
}

/* A cancel may always fail, and then the operation completes. */
static int ignore_cancel(ompi_request_t *, int)
{
    return OMPI_SUCCESS;
}

MPI_Request sluice_host_create_request(MPI_File handle)
{
    ompi_request_t *request = (ompi_request_t *)OBJ_NEW(sluice_request_t);
    if (!request)
        return MPI_REQUEST_NULL;
    OMPI_REQUEST_INIT(request, false);
    request->req_type = OMPI_REQUEST_IO;
    request->req_state = OMPI_REQUEST_ACTIVE;
    request->req_mpi_object.file = handle;
    request->req_free = free_request;
    request->req_cancel = ignore_cancel;
    request->req_status = ompi_status_empty;
    *sluice_host_get_request_operation(request) = nullptr;
    OBJ_RETAIN(request); /* the user may free it before it completes */
    return request;
}

void *_Atomic *sluice_host_get_request_operation(MPI_Request request)
{
    return &((sluice_request_t *)request)->operation;
}

/* A progress callback cannot tell MPI_Wait from MPI_Test, so the table behind those calls is wrapped. */
static ompi_request_fns_t host_functions;
static void (*_Atomic wait_callback)(MPI_Request request);

static void wait_for_operations(size_t count, ompi_request_t **requests)
{
    for (size_t i = 0; i < count; i++)
        if (requests[i]->req_free == free_request && *sluice_host_get_request_operation(requests[i]))
            wait_callback(requests[i]);
}

static int wait_one(ompi_request_t **request, ompi_status_public_t *status)
{
    wait_for_operations(1, request);
    return host_functions.req_wait(request, status);
}

static bool has_failed_request(size_t count, ompi_request_t **requests)
{
    for (size_t i = 0; i < count; i++)
        if (requests[i]->req_free == free_request && requests[i]->req_status.MPI_ERROR != MPI_SUCCESS)
            return true;
    return false;
}

static int wait_all(size_t count, ompi_request_t **requests, ompi_status_public_t *statuses)
{
    wait_for_operations(count, requests);
    if (!opal_using_threads() || !has_failed_request(count, requests))
        return host_functions.req_wait_all(count, requests, statuses);
    /* With MPI_THREAD_MULTIPLE, req_wait_all never returns if a request has failed before the call. */
    int result = OMPI_SUCCESS;
    for (int is_complete = false; !is_complete && result == OMPI_SUCCESS;)
        result = host_functions.req_test_all(count, requests, &is_complete, statuses);
    return result;
}

static void wrap_wait_functions()
{
    static atomic_bool is_wrapped;
    if (is_wrapped || atomic_exchange(&is_wrapped, true))
        return;
    host_functions = ompi_request_functions;
    atomic_thread_fence(memory_order_release);
    ompi_request_functions.req_wait = wait_one;
    ompi_request_functions.req_wait_all = wait_all;
}

void sluice_host_register_wait_hook(void (*wait)(MPI_Request request))
{
    wait_callback = wait;
    wrap_wait_functions();
}

void sluice_host_complete_request(MPI_Request request, int error_class, int64_t bytes)
{
    request->req_status.MPI_ERROR = error_class;
    sluice_host_set_count(&request->req_status, bytes);
    if (error_class != MPI_SUCCESS) {
        wrap_wait_functions();
        pthread_mutex_lock(&failed_lock);
        LIST_INSERT_HEAD(&failed_requests, (sluice_request_t *)request, link);
        pthread_mutex_unlock(&failed_lock);
    }
    ompi_request_complete(request, true);
    OBJ_RELEASE(request);
}

void sluice_host_orphan_requests(MPI_File handle)
{
    pthread_mutex_lock(&failed_lock);
    for (sluice_request_t *request = LIST_FIRST(&failed_requests); request;
         request = LIST_NEXT(request, link))
        if (request->super.req_mpi_object.file == handle)
            request->super.req_mpi_object.file = MPI_FILE_NULL;
    pthread_mutex_unlock(&failed_lock);
}

void sluice_host_register_progress(int (*poll)())
{
    opal_progress_register(poll);
}

void sluice_host_progress()
{
    opal_progress();
}

bool sluice_host_is_oversubscribed()
{
    return opal_progress_yield_when_idle;
}
