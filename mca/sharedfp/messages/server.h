/* The counter server: one thread and one UDP socket for all files of which this process is rank 0. The thread
 * makes no MPI call, and runs until the process exits. */
#pragma once

#include "mca/sharedfp/messages/protocol.h"

typedef struct counter counter_t;

/* Starts the server unless it is running. Leaves `*endpoint` unchanged on failure. */
sluice_status_t start_server(endpoint_t *endpoint);

/* Creates a counter with the value 0, which clients identify by `open_id`. */
sluice_status_t create_counter(int64_t open_id, int rank_count, counter_t **counter);
void delete_counter(counter_t *counter);
/* Replaces delete_counter for a file that is left open. MPI_Finalize does not wait for the ranks of other
 * jobs, so the process serves the counter during exit() until all other ranks have detached. */
void abandon_counter(counter_t *counter);
/* Atomically adds `increment`, and returns the previous value. */
int64_t increment_counter(counter_t *counter, int64_t increment);
