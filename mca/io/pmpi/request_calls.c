/* The Wait and Test calls. Each drives Sluice's requests, calls the library, and then raises the failure of a
 * request on its file. */
#include "mca/io/pmpi/entries.h"
#include "mca/io/pmpi/errhandler.h"
#include "ompi/host/pmpi/requests.h"

static int finish_single(int result, const char *call_name)
{
    sluice_request_failure_t failure = sluice_requests_pop_failure();
    return result ? result : sluice_raise_error(failure.file, failure.error_class, call_name);
}

/* `*count` is the number of requests that the call has completed. */
static int finish_multiple(int result, const int *count, MPI_Status *statuses, const char *call_name)
{
    sluice_request_failure_t failure = sluice_requests_pop_failure();
    if (failure.error_class == MPI_SUCCESS || *count <= 0)
        return result;
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < *count; i++) {
        int error_class = sluice_requests_get_error_class(&statuses[i]);
        if (result == MPI_SUCCESS || error_class != MPI_SUCCESS)
            statuses[i].MPI_ERROR = error_class;
    }
    sluice_errhandler_invoke(failure.file, failure.error_class, call_name);
    return MPI_ERR_IN_STATUS;
}

int sluice_enter_MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    sluice_requests_wait(1, request);
    return finish_single(sluice_native.MPI_Wait(request, status), "MPI_Wait");
}

int sluice_enter_MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    sluice_requests_wait(count, requests);
    return finish_multiple(sluice_native.MPI_Waitall(count, requests, statuses), &count, statuses,
                           "MPI_Waitall");
}

int sluice_enter_MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status)
{
    int result = MPI_SUCCESS, is_complete = false;
    while (!result && !is_complete && sluice_requests_poll() && sluice_requests_are_pending(count, requests))
        result = sluice_native.MPI_Testany(count, requests, index, &is_complete, status);
    if (!result && !is_complete)
        result = sluice_native.MPI_Waitany(count, requests, index, status);
    return finish_single(result, "MPI_Waitany");
}

int sluice_enter_MPI_Waitsome(int count, MPI_Request *requests, int *complete_count, int *indices,
                              MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    bool is_complete = false;
    while (!is_complete && sluice_requests_poll() && sluice_requests_are_pending(count, requests)) {
        result = sluice_native.MPI_Testsome(count, requests, complete_count, indices, statuses);
        is_complete = result || *complete_count != 0;
    }
    if (!is_complete)
        result = sluice_native.MPI_Waitsome(count, requests, complete_count, indices, statuses);
    return finish_multiple(result, complete_count, statuses, "MPI_Waitsome");
}

int sluice_enter_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    sluice_requests_poll();
    return finish_single(sluice_native.MPI_Test(request, flag, status), "MPI_Test");
}

int sluice_enter_MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses)
{
    sluice_requests_poll();
    int result = sluice_native.MPI_Testall(count, requests, flag, statuses);
    return finish_multiple(result, &(int){flag && *flag ? count : 0}, statuses, "MPI_Testall");
}

int sluice_enter_MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    sluice_requests_poll();
    return finish_single(sluice_native.MPI_Testany(count, requests, index, flag, status), "MPI_Testany");
}

int sluice_enter_MPI_Testsome(int count, MPI_Request *requests, int *complete_count, int *indices,
                              MPI_Status *statuses)
{
    sluice_requests_poll();
    int result = sluice_native.MPI_Testsome(count, requests, complete_count, indices, statuses);
    return finish_multiple(result, complete_count, statuses, "MPI_Testsome");
}

/* These leave a request active, so the call that frees it raises its failure. */
#define DEFINE_GET_STATUS(name, parameters, ...)      \
    int sluice_enter_##name parameters                \
    {                                                 \
        sluice_requests_poll();                       \
        int result = sluice_native.name(__VA_ARGS__); \
        sluice_requests_pop_failure();                \
        return result;                                \
    }

/* clang-format off */
DEFINE_GET_STATUS(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
                  request, flag, status)
#ifdef HAVE_PMPI_REQUEST_GET_STATUS_ALL
DEFINE_GET_STATUS(MPI_Request_get_status_all,
                  (int count, const MPI_Request *requests, int *flag, MPI_Status *statuses),
                  count, requests, flag, statuses)
DEFINE_GET_STATUS(MPI_Request_get_status_any,
                  (int count, const MPI_Request *requests, int *index, int *flag, MPI_Status *status),
                  count, requests, index, flag, status)
DEFINE_GET_STATUS(MPI_Request_get_status_some,
                  (int count, const MPI_Request *requests, int *complete_count, int *indices,
                   MPI_Status *statuses),
                  count, requests, complete_count, indices, statuses)
#endif
/* clang-format on */
