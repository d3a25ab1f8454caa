/* Generalized requests. The library has no progress callback, so the front end's Wait and Test calls drive
 * them. To the library they always succeed: it would raise a failure on a communicator, and not on the file.
 */
#pragma once

#include "opal/common.h"

#include <mpi.h>

/* After MPI has started, and before it ends. */
void sluice_requests_start();
void sluice_requests_stop();

/* Completes the requests whose I/O is done. Returns whether any other remains. */
bool sluice_requests_poll();
/* Whether one of `requests` is an incomplete request of Sluice's. */
bool sluice_requests_are_pending(int count, const MPI_Request *requests);
/* Returns when none of them is. */
void sluice_requests_wait(int count, const MPI_Request *requests);

typedef struct {
    int error_class;
    MPI_File file;
} sluice_request_failure_t;

/* Removes and returns the first failure among the requests that the library has queried in this thread. */
sluice_request_failure_t sluice_requests_pop_failure();
/* The error class of the request that `status` is from; MPI_SUCCESS for a request that is not Sluice's. */
int sluice_requests_get_error_class(const MPI_Status *status);

static inline void sluice_set_status_count(MPI_Status *status, int64_t bytes)
{
    if (status != MPI_STATUS_IGNORE) {
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes);
        PMPI_Status_set_cancelled(status, false);
    }
}
