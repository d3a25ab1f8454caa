/* Serves a counter from inside Open MPI's progress engine. It calls the PML directly: PMPI calls would enter
 * that engine again at each poll, and abort while this rank waits for the others in MPI_Finalize. */
#include "ompi_config.h"

#include "ompi/mca/pml/pml.h"

#include "ompi/host/host.h"
#include "ompi/host/mpi_error.h"
#include "ompi/host/progress.h"

#include <pthread.h>
#include <sys/queue.h>

struct sluice_host_counter {
    MPI_Comm comm;
    int tag;
    pthread_mutex_t request_mutex; /* keeps a client's threads from receiving each other's replies */
    MPI_Request receive;           /* this and the rest only on rank 0 */
    int64_t increment;
    _Atomic int64_t value;
    LIST_ENTRY(sluice_host_counter) link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, sluice_host_counter) counters;
static atomic_int counter_count;

static void send_reply(sluice_host_counter_t *counter)
{
    int64_t previous = atomic_fetch_add(&counter->value, counter->increment);
    ompi_request_t *send;
    if (MCA_PML_CALL(isend(&previous, 1, MPI_INT64_T, counter->receive->req_status.MPI_SOURCE, counter->tag,
                           MCA_PML_BASE_SEND_STANDARD, counter->comm, &send)) == OMPI_SUCCESS) {
        /* ompi_request_wait would queue behind the wait that this thread may be in. */
        while (!REQUEST_COMPLETE(send))
            sluice_progress();
        ompi_request_free(&send);
    }
    MCA_PML_CALL(start(1, &counter->receive));
}

static int poll_counters()
{
    if (counter_count == 0 || pthread_mutex_trylock(&mutex) != 0)
        return 0;
    int reply_count = 0;
    for (sluice_host_counter_t *counter = LIST_FIRST(&counters); counter; counter = LIST_NEXT(counter, link))
        for (; REQUEST_COMPLETE(counter->receive); reply_count++) {
            atomic_thread_fence(memory_order_acquire);
            send_reply(counter);
        }
    pthread_mutex_unlock(&mutex);
    return reply_count;
}

static sluice_status_t start_serving(sluice_host_counter_t *counter)
{
    MPI_Request receive;
    SLUICE_TRY(sluice_check_mpi(PMPI_Recv_init(&counter->increment, 1, MPI_INT64_T, MPI_ANY_SOURCE,
                                               counter->tag, counter->comm, &receive)));
    sluice_status_t status = sluice_check_mpi(PMPI_Start(&receive));
    if (status) {
        PMPI_Request_free(&receive);
        return status;
    }
    counter->receive = receive;
    sluice_progress_register(poll_counters);
    pthread_mutex_lock(&mutex);
    LIST_INSERT_HEAD(&counters, counter, link);
    counter_count++;
    pthread_mutex_unlock(&mutex);
    return SLUICE_OK;
}

sluice_status_t sluice_host_create_counter(MPI_Comm comm, int tag, sluice_host_counter_t **counter)
{
    int rank;
    if (!(*counter = malloc(sizeof **counter)))
        return sluice_fail_memory();
    **counter = (sluice_host_counter_t){comm, tag, .request_mutex = PTHREAD_MUTEX_INITIALIZER};
    PMPI_Comm_rank(comm, &rank);
    return rank == 0 ? start_serving(*counter) : SLUICE_OK;
}

sluice_status_t sluice_host_fetch_add(sluice_host_counter_t *counter, int64_t increment, int64_t *previous)
{
    if (counter->receive) {
        sluice_progress(); /* a loop of shared calls may be all the MPI that rank 0 calls */
        *previous = atomic_fetch_add(&counter->value, increment);
        return SLUICE_OK;
    }
    pthread_mutex_lock(&counter->request_mutex);
    int result = PMPI_Sendrecv(&increment, 1, MPI_INT64_T, 0, counter->tag, previous, 1, MPI_INT64_T, 0,
                               counter->tag, counter->comm, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&counter->request_mutex);
    return sluice_check_mpi(result);
}

void sluice_host_free_counter(sluice_host_counter_t *counter)
{
    if (counter && counter->receive) {
        pthread_mutex_lock(&mutex);
        LIST_REMOVE(counter, link);
        counter_count--;
        pthread_mutex_unlock(&mutex);
        ompi_request_cancel(counter->receive);
        ompi_request_wait(&counter->receive, MPI_STATUS_IGNORE);
        ompi_request_free(&counter->receive);
    }
    free(counter);
}
