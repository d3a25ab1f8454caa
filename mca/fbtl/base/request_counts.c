#include "mca/fbtl/request_counts.h"

void sluice_fbtl_add_request(const sluice_storage_t *storage, bool is_write, int64_t offset, int64_t bytes,
                             bool is_mapped)
{
    sluice_request_counts_t *counts = &storage->request_counts[is_write];
    int64_t alignment = storage->traits.stripe_size > 0 ? storage->traits.stripe_size : 4 * SLUICE_KIB;
    counts->count++;
    counts->bytes += sluice_max(bytes, 0);
    if (offset % alignment != 0)
        counts->unaligned_count++;
    if (is_mapped)
        counts->mapped_count++;
}
