/* Mutual exclusion between the accesses to a file: among threads, among ranks, and among separate opens. */
#pragma once

#include "ompi/comm/context.h"
#include "ompi/storage/backend.h"

typedef enum {
    SLUICE_LOCK_FOR_ATOMICITY,
    SLUICE_LOCK_FOR_ACCESS,  /* for its effect on the client cache, or to exclude a read-modify-write */
    SLUICE_LOCK_FOR_SIEVING, /* omits the lock on the file if a record lock of any program conflicts */
} sluice_lock_purpose_t;

/* Blocks, and invalidates the client cache. An empty range locks the whole file. A failure holds no lock. */
sluice_status_t sluice_lock_range(sluice_backend_t *backend, sluice_lock_purpose_t purpose, bool is_write,
                                  sluice_range_t range);
/* Flushes the client cache first. Returns `status`, that of the work under the lock, if it is a failure. */
sluice_status_t sluice_unlock_range(sluice_backend_t *backend, sluice_status_t status);

/* Collective. Ranks whose fcntl locks reach each other have at most one holder among them. */
sluice_status_t sluice_count_lock_holders(sluice_comm_t *comm, const sluice_storage_t *storage,
                                          int64_t *holder_count);

/* Collective. Whether their locks reach each other, and no record lock of the program would block them. */
bool sluice_are_locks_usable(sluice_comm_t *comm, const sluice_storage_t *storage);

/* Collective. Fails on all ranks unless a test shows that their locks exclude each other. */
sluice_status_t sluice_prepare_atomic_locks(sluice_comm_t *comm, sluice_backend_t *backend);

/* Closes the file's descriptor and its lock descriptor. Returns the result of close() for the former. */
int sluice_close_descriptors(sluice_backend_t *backend);
