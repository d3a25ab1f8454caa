/* Counts the requests that reach the file system, for a profile. */
#pragma once

#include "mca/query.h"

/* A request is a read or write system call, an io_uring entry, or a copy through one mapping. */
typedef struct sluice_request_counts {
    _Atomic int64_t count, bytes;
    _Atomic int64_t unaligned_count; /* start within a stripe; without stripes, within a block of 4 KiB */
    _Atomic int64_t mapped_count;
} sluice_request_counts_t;

[[gnu::cold]] void sluice_fbtl_add_request(const sluice_storage_t *storage, bool is_write, int64_t offset,
                                           int64_t bytes, bool is_mapped);

/* An fbtl component calls this for each request that it makes itself. `bytes` is negative after a failure. */
SLUICE_INLINE void sluice_fbtl_count_request(const sluice_storage_t *storage, bool is_write, int64_t offset,
                                             int64_t bytes, bool is_mapped)
{
    if (storage->request_counts)
        sluice_fbtl_add_request(storage, is_write, offset, bytes, is_mapped);
}
