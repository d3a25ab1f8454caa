/* sluice-addproc: the process that holds the counters of sharedfp addproc. */
#include "mca/sharedfp/addproc/protocol.h"
#include "mca/sharedfp/tuning.h"

#include <mpi.h>
#include <sched.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    int64_t open_id, value;
} counter_t;

static void *counters;

static int compare_open_ids(const void *a, const void *b)
{
    const counter_t *first = a, *second = b;
    return (first->open_id > second->open_id) - (first->open_id < second->open_id);
}

static counter_t *find_counter(int64_t open_id)
{
    counter_t **node = tfind(&(counter_t){.open_id = open_id}, &counters, compare_open_ids);
    return node ? *node : nullptr;
}

static int64_t fetch_add(int64_t open_id, int64_t increment)
{
    counter_t *counter = find_counter(open_id);
    if (!counter && (counter = malloc(sizeof *counter))) {
        *counter = (counter_t){open_id, 0};
        if (!tsearch(counter, &counters, compare_open_ids)) {
            free(counter);
            return -1;
        }
    }
    return counter ? (counter->value += increment) - increment : -1;
}

static void delete_counter(int64_t open_id)
{
    counter_t *counter = find_counter(open_id);
    if (counter)
        tdelete(counter, &counters, compare_open_ids);
    free(counter);
}

/* Returns the source rank. MPI_Wait would spin while idle, so this polls with increasing sleeps. */
static int wait_for_request(MPI_Comm parent)
{
    for (double start_time = MPI_Wtime();;) {
        int has_arrived;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, ADDPROC_TAG, parent, &has_arrived, &status);
        if (has_arrived)
            return status.MPI_SOURCE;
        double idle_seconds = MPI_Wtime() - start_time, sleep_seconds = idle_seconds * HELPER_SLEEP_FRACTION;
        if (sleep_seconds > HELPER_SLEEP_MAX_SECONDS)
            sleep_seconds = HELPER_SLEEP_MAX_SECONDS;
        if (idle_seconds < HELPER_SPIN_SECONDS)
            sched_yield();
        else
            usleep((useconds_t)(sleep_seconds * 1e6));
    }
}

static void serve_requests(MPI_Comm parent)
{
    int attached_count;
    addproc_request_t request;
    MPI_Comm_remote_size(parent, &attached_count);
    while (attached_count > 0) {
        int source_rank = wait_for_request(parent);
        MPI_Recv(&request, ADDPROC_REQUEST_WORDS, MPI_INT64_T, source_rank, ADDPROC_TAG, parent,
                 MPI_STATUS_IGNORE);
        int64_t reply = request.type == ADDPROC_FETCH_ADD ? fetch_add(request.open_id, request.increment) : 0;
        if (request.type == ADDPROC_DELETE_COUNTER)
            delete_counter(request.open_id);
        attached_count -= request.type == ADDPROC_DETACH;
        MPI_Send(&reply, 1, MPI_INT64_T, source_rank, ADDPROC_TAG, parent);
    }
}

int main()
{
    MPI_Comm parent;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_get_parent(&parent);
    bool is_spawned = parent != MPI_COMM_NULL;
    if (is_spawned) {
        serve_requests(parent);
        MPI_Comm_free(&parent);
    } else {
        fputs("sluice-addproc: no parent communicator; sharedfp addproc must spawn this program\n", stderr);
    }
    MPI_Finalize();
    return is_spawned ? 0 : 2;
}
