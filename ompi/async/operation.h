/* An operation is an access that the worker thread transfers after its call has returned. It depends on no
 * other rank. */
#pragma once

#include "ompi/transfer/access.h"
#include "opal/worker.h"

#include <sys/queue.h>

typedef struct sluice_operation {
    sluice_task_t task; /* first, so that a task converts to its operation */
    sluice_access_t access;
    sluice_layout_t *memory_layout; /* retained, since the user may free the datatype that caches it */
    int kind; /* of the call, as SLUICE_OP_ flags; a split call adds SLUICE_EXPLICIT_OFFSET */
    sluice_status_t status;
    bool is_status_global; /* a split call that needs no further reduction */
    int64_t call_number;   /* of a nonblocking collective call that would gain from aggregation; else 0 */
    MPI_Request request;   /* MPI_REQUEST_NULL for a split call */
    TAILQ_ENTRY(sluice_operation) link;
} sluice_operation_t;

/* Starts a nonblocking call: coalesced, on the worker thread, or inline. It never waits for another rank. A
 * collective call starts as independent I/O, and the ranks aggregate the rest only if all then wait for it.
 * `call_number` is from sluice_rendezvous_count_call, and `profile_op` is a SLUICE_OP_ value. */
sluice_status_t sluice_start_nonblocking(sluice_access_t *access, int profile_op, int64_t call_number,
                                         MPI_Request *request);

/* Transfers the remainder of a split call: inline if that is quick, else on the worker thread. */
void sluice_operation_start_split(sluice_operation_t *operation);
void sluice_operation_wait(sluice_operation_t *operation);

/* Completes all of a file's operations that have a request. */
void sluice_operations_drain(sluice_file_t *file);
/* Finishes the I/O of all operations, and drops the file's requests, after MPI has ended. */
void sluice_operations_abandon(sluice_file_t *file);
