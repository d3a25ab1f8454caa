/* Transfers batches to and from a backend, under its file system's rules for locks and caches. */
#pragma once

#include "ompi/storage/backend.h"

/* The batch may be empty. With `is_locked`, the caller holds a lock on its range. */
sluice_status_t sluice_backend_transfer(sluice_backend_t *backend, const sluice_batch_t *batch,
                                        bool is_locked, int64_t *bytes_transferred);

/* Fails where the kernel would terminate the process with SIGXFSZ. */
sluice_status_t sluice_backend_check_size_limit(const sluice_backend_t *backend, int64_t size);
/* Whether the file system has that many bytes free, or does not report it. */
bool sluice_backend_has_free_space(const sluice_backend_t *backend, int64_t bytes);
/* Asks the fbtl, about a write that is about to be made. */
bool sluice_backend_prefers_aggregation(const sluice_backend_t *backend, const sluice_batch_t *batch);
