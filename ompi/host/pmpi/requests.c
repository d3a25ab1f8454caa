#include "ompi/host/pmpi/requests.h"

#include "ompi/host/host.h"
#include "ompi/host/pmpi/native.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

/* The source and the tag of an I/O status are undefined, so they carry this marker and the error class. */
enum { FAILURE_SOURCE = -0x51CE, BUCKET_BITS = 12 };

typedef struct request {
    MPI_Request handle;
    MPI_File file;
    void *_Atomic operation;
    int64_t bytes;
    int error_class;
    atomic_int reference_count; /* the library's and the engine's: the user may free it before it completes */
    LIST_ENTRY(request) link; /* in a bucket until it completes; then in `failed_requests`, after an error */
} request_t;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(request_list, request) buckets[1 << BUCKET_BITS], failed_requests;
static atomic_int pending_count;
static thread_local sluice_request_failure_t first_failure;

static int (*_Atomic poll_callback)();
static void (*_Atomic wait_callback)(MPI_Request request);

/* It never completes. Querying it runs the library's progress engine, and needs no communicator. */
static MPI_Request idle_request = MPI_REQUEST_NULL;

static struct request_list *get_bucket(MPI_Request handle)
{
    return &buckets[(uint64_t)(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

/* The caller holds the mutex. */
static request_t *search_bucket(MPI_Request handle)
{
    request_t *request = LIST_FIRST(get_bucket(handle));
    while (request && request->handle != handle)
        request = LIST_NEXT(request, link);
    return request;
}

static request_t *find_pending_request(MPI_Request handle)
{
    if (pending_count == 0)
        return nullptr;
    pthread_mutex_lock(&mutex);
    request_t *request = search_bucket(handle);
    pthread_mutex_unlock(&mutex);
    return request;
}

static int query_request(void *state, MPI_Status *status)
{
    const request_t *request = state;
    sluice_set_status_count(status, request ? request->bytes : 0);
    bool has_failed = request && request->error_class != MPI_SUCCESS;
    if (status != MPI_STATUS_IGNORE) {
        status->MPI_SOURCE = has_failed ? FAILURE_SOURCE : MPI_ANY_SOURCE;
        status->MPI_TAG = has_failed ? request->error_class : MPI_ANY_TAG;
    }
    if (has_failed && first_failure.error_class == MPI_SUCCESS)
        first_failure = (sluice_request_failure_t){request->error_class, request->file};
    return MPI_SUCCESS;
}

static int release_request(void *state)
{
    request_t *request = state;
    if (!request || --request->reference_count > 0)
        return MPI_SUCCESS;
    if (request->error_class != MPI_SUCCESS) {
        pthread_mutex_lock(&mutex);
        LIST_REMOVE(request, link);
        pthread_mutex_unlock(&mutex);
    }
    free(request);
    return MPI_SUCCESS;
}

/* A cancel may always fail, and then the operation completes. */
static int ignore_cancel(void *, int)
{
    return MPI_SUCCESS;
}

MPI_Request sluice_host_create_request(MPI_File handle)
{
    request_t *request = malloc(sizeof *request);
    if (!request)
        return MPI_REQUEST_NULL;
    *request = (request_t){.file = handle, .reference_count = 2};
    if (PMPI_Grequest_start(query_request, release_request, ignore_cancel, request, &request->handle)) {
        free(request);
        return MPI_REQUEST_NULL;
    }
    pthread_mutex_lock(&mutex);
    LIST_INSERT_HEAD(get_bucket(request->handle), request, link);
    atomic_store_explicit(&pending_count, pending_count + 1, memory_order_relaxed);
    pthread_mutex_unlock(&mutex);
    return request->handle;
}

void sluice_host_complete_request(MPI_Request handle, int error_class, int64_t bytes)
{
    pthread_mutex_lock(&mutex);
    request_t *request = search_bucket(handle);
    LIST_REMOVE(request, link);
    atomic_store_explicit(&pending_count, pending_count - 1, memory_order_relaxed);
    request->error_class = error_class;
    request->bytes = bytes;
    if (error_class != MPI_SUCCESS)
        LIST_INSERT_HEAD(&failed_requests, request, link);
    pthread_mutex_unlock(&mutex);
    if (idle_request != MPI_REQUEST_NULL) /* otherwise MPI has ended */
        PMPI_Grequest_complete(handle);
    release_request(request);
}

void *_Atomic *sluice_host_get_request_operation(MPI_Request handle)
{
    static void *_Atomic no_operation; /* of a request that another thread has just completed */
    request_t *request = find_pending_request(handle);
    return request ? &request->operation : &no_operation;
}

void sluice_host_register_wait_hook(void (*wait)(MPI_Request request))
{
    wait_callback = wait;
}

void sluice_host_orphan_requests(MPI_File handle)
{
    pthread_mutex_lock(&mutex);
    for (request_t *request = LIST_FIRST(&failed_requests); request; request = LIST_NEXT(request, link))
        if (request->file == handle)
            request->file = MPI_FILE_NULL;
    pthread_mutex_unlock(&mutex);
}

void sluice_host_register_progress(int (*poll)())
{
    poll_callback = poll;
}

void sluice_host_progress()
{
    if (idle_request != MPI_REQUEST_NULL)
        sluice_native.MPI_Request_get_status(idle_request, &(int){}, &(MPI_Status){});
}

void sluice_requests_start()
{
    PMPI_Grequest_start(query_request, release_request, ignore_cancel, nullptr, &idle_request);
}

void sluice_requests_stop()
{
    PMPI_Grequest_complete(idle_request);
    PMPI_Request_free(&idle_request);
}

bool sluice_requests_poll()
{
    if (pending_count > 0 && poll_callback)
        poll_callback();
    return pending_count > 0;
}

bool sluice_requests_are_pending(int count, const MPI_Request *requests)
{
    for (int i = 0; requests && i < count; i++)
        if (find_pending_request(requests[i]))
            return true;
    return false;
}

void sluice_requests_wait(int count, const MPI_Request *requests)
{
    if (!requests || !sluice_requests_poll())
        return;
    for (int i = 0; i < count; i++) {
        if (wait_callback && find_pending_request(requests[i]))
            wait_callback(requests[i]);
        for (; find_pending_request(requests[i]); sluice_requests_poll())
            sluice_host_progress();
    }
}

sluice_request_failure_t sluice_requests_pop_failure()
{
    sluice_request_failure_t failure = first_failure;
    first_failure.error_class = MPI_SUCCESS;
    return failure;
}

int sluice_requests_get_error_class(const MPI_Status *status)
{
    return status->MPI_SOURCE == FAILURE_SOURCE ? status->MPI_TAG : MPI_SUCCESS;
}
