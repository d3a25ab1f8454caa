/* A counter in a window on rank 0. The library serves it from inside any call that makes progress. */
#include "ompi/host/host.h"
#include "ompi/host/mpi_error.h"

#include <pthread.h>
#include <stdlib.h>

struct sluice_host_counter {
    MPI_Win window; /* MPI_WIN_NULL if the library has no one-sided transport between the ranks */
    pthread_mutex_t mutex;
};

/* Without a window the file still opens, since collective calls do not need the counter. */
sluice_status_t sluice_host_create_counter(MPI_Comm comm, int, sluice_host_counter_t **counter)
{
    *counter = malloc(sizeof **counter);
    int is_allocated = *counter != nullptr;
    PMPI_Allreduce(MPI_IN_PLACE, &is_allocated, 1, MPI_INT, MPI_LAND, comm);
    if (!*counter)
        return sluice_fail_memory();
    **counter = (sluice_host_counter_t){MPI_WIN_NULL, PTHREAD_MUTEX_INITIALIZER};
    MPI_Win window;
    int64_t *value;
    if (!is_allocated ||
        PMPI_Win_allocate(sizeof *value, sizeof *value, MPI_INFO_NULL, comm, &value, &window))
        return SLUICE_OK;
    (*counter)->window = window;
    PMPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    PMPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    *value = 0;
    PMPI_Win_sync(window);
    return sluice_check_mpi(PMPI_Barrier(comm));
}

sluice_status_t sluice_host_fetch_add(sluice_host_counter_t *counter, int64_t increment, int64_t *previous)
{
    if (counter->window == MPI_WIN_NULL)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                           "no sharedfp component could open, and MPI_Win_allocate failed");
    pthread_mutex_lock(&counter->mutex);
    int result = PMPI_Fetch_and_op(&increment, previous, MPI_INT64_T, 0, 0, MPI_SUM, counter->window);
    if (result == MPI_SUCCESS)
        result = PMPI_Win_flush(0, counter->window);
    pthread_mutex_unlock(&counter->mutex);
    sluice_host_progress(); /* a loop of shared calls may be all the MPI that rank 0 calls */
    return sluice_check_mpi(result);
}

void sluice_host_free_counter(sluice_host_counter_t *counter)
{
    if (counter && counter->window != MPI_WIN_NULL && !sluice_host_is_finalized()) {
        PMPI_Win_unlock_all(counter->window);
        PMPI_Win_free(&counter->window);
    }
    free(counter);
}
