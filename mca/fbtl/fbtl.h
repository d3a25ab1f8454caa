/* The fbtl framework: transfers bytes between memory and an open file. */
#pragma once

#include "mca/fbtl/request_counts.h"
#include "opal/io_batch.h"

/* The largest folio of the page cache, where pages have 4 KiB. Folios are aligned to their size. */
constexpr int64_t SLUICE_FOLIO_MAX = 2 * SLUICE_MIB;

typedef struct {
    sluice_component_t base;
    bool has_fast_noncontiguous; /* short extents cost little more per byte than long ones */
    size_t state_size;           /* bytes of zero-initialized state for each file */

    /* Called once the file is open. `storage` stays valid. Optional. */
    void (*start)(void *state, const sluice_storage_t *storage);

    /* Transfers a non-empty batch, and touches no other byte of the file. Sets `*bytes_transferred`, on
     * failure too; on success it is short only at the end of the file. Threads may call this concurrently. */
    sluice_status_t (*transfer)(void *state, const sluice_storage_t *storage, const sluice_batch_t *batch,
                                int64_t *bytes_transferred);

    /* Whether two-phase I/O would be faster for this write, which is about to be made. The write includes
     * the batch's bytes_before, and has no memory stream. The file may grow as the write would make it.
     * Optional. */
    bool (*prefers_aggregation)(void *state, const sluice_storage_t *storage, const sluice_batch_t *batch);

    /* Releases cached resources: before a sync, a change of size or atomicity, and the close. Optional. */
    void (*release)(void *state, const sluice_storage_t *storage);
} sluice_fbtl_t;

/* Transfers a batch with system calls: all of fbtl posix, and the fallback of the others. */
sluice_status_t sluice_fbtl_posix_transfer(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                           int64_t *bytes_transferred);

/* Whether data sieving over the `span` bytes of the file that contain the batch is faster, or requested. Only
 * the engine sieves writes, under its locks. */
bool sluice_fbtl_should_sieve(const sluice_storage_t *storage, const sluice_batch_t *batch, int64_t span);

/* Whether the batch reads many extents from a local disk that are too sparse to sieve in the page cache, and
 * its byte `index` is not cached. sluice_fbtl_posix_transfer then reads ahead. The test starts to read that
 * page. */
bool sluice_fbtl_is_uncached_sparse_read(const sluice_storage_t *storage, const sluice_batch_t *batch,
                                         int64_t index);

/* The bytes of a buffer for packing or data sieving. */
int64_t sluice_fbtl_get_buffer_size(const sluice_storage_t *storage, bool is_write);

/* The values of fbtl_posix_read_datasieving and fbtl_posix_write_datasieving. */
extern int64_t sluice_fbtl_read_sieving_mode, sluice_fbtl_write_sieving_mode;

/* SLUICE_ENABLE, SLUICE_DISABLE or SLUICE_AUTOMATIC: from the hint, or else from that parameter. */
static inline int64_t sluice_fbtl_get_sieving_mode(const sluice_hints_t *hints, bool is_write)
{
    if (is_write)
        return hints->ds_write ? hints->ds_write : sluice_fbtl_write_sieving_mode;
    return hints->ds_read ? hints->ds_read : sluice_fbtl_read_sieving_mode;
}
