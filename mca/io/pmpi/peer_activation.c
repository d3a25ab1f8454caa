/* A rank without Sluice takes part in no protocol, so only a timeout can detect it. MPI_Init is the one point
 * at which all ranks are known to be, and at which no message of the program is in flight from them. Each
 * rank checks only the next: in a mixed job, some rank with Sluice precedes one without. */
#include "mca/io/pmpi/peer_activation.h"

#include "mca/io/pmpi/errhandler.h"
#include "ompi/host/host.h"
#include "opal/clock.h"

#include <sched.h>

enum { TAG = 32767, DEFAULT_TIMEOUT_SECONDS = 30 };

static bool wait_until(MPI_Request *request, int64_t deadline)
{
    int is_complete = false;
    while (!PMPI_Test(request, &is_complete, MPI_STATUS_IGNORE) && !is_complete &&
           sluice_get_time_ns() < deadline)
        sched_yield();
    return is_complete;
}

void sluice_check_peer_activation()
{
    int rank, rank_count;
    int timeout =
        sluice_host_register_integer("io", "ompio", "activation_timeout", DEFAULT_TIMEOUT_SECONDS, "");
    timeout = sluice_host_register_integer("io", "sluice", "activation_timeout", timeout, "");
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count == 1 || timeout <= 0)
        return;
    MPI_Request send, receive;
    int next_rank = (rank + 1) % rank_count;
    int64_t deadline = sluice_get_time_ns() + timeout * SLUICE_SECOND;
    PMPI_Irecv(nullptr, 0, MPI_BYTE, next_rank, TAG, MPI_COMM_WORLD, &receive);
    PMPI_Isend(nullptr, 0, MPI_BYTE, (rank + rank_count - 1) % rank_count, TAG, MPI_COMM_WORLD, &send);
    if (!wait_until(&receive, deadline)) {
        sluice_log(
            "rank %d has not loaded Sluice within %d s of MPI_Init, but rank %d has: activate Sluice for "
            "all ranks or for none (io_ompio_activation_timeout)",
            next_rank, timeout, rank);
        sluice_abort_job(MPI_ERR_NOT_SAME);
    }
    if (!wait_until(&send, deadline))
        PMPI_Request_free(&send);
}
