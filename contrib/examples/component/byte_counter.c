/* fbtl byte_counter, an example of an out-of-tree component. It transfers data as fbtl posix does, and logs
 * the number of bytes. See docs/writing-a-component.md. */
#include "mca/fbtl/fbtl.h"

#include <inttypes.h>
#include <stdatomic.h>

/* One for each open file. Threads may transfer concurrently. */
typedef struct {
    _Atomic int64_t bytes_written, bytes_read;
} counters_t;

static int64_t max_ranks;

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    if (query->rank_count > max_ranks && !selection->is_user_requested)
        return "the number of ranks exceeds fbtl_byte_counter_max_ranks";
    return nullptr;
}

static sluice_status_t transfer_batch(void *state, const sluice_storage_t *storage,
                                      const sluice_batch_t *batch, int64_t *bytes_transferred)
{
    counters_t *counters = state;
    sluice_status_t status = sluice_fbtl_posix_transfer(storage, batch, bytes_transferred);
    atomic_fetch_add(batch->is_write ? &counters->bytes_written : &counters->bytes_read, *bytes_transferred);
    return status;
}

static void log_counters(void *state, const sluice_storage_t *)
{
    counters_t *counters = state;
    int64_t bytes_written = atomic_exchange(&counters->bytes_written, 0);
    int64_t bytes_read = atomic_exchange(&counters->bytes_read, 0);
    if (bytes_written || bytes_read)
        sluice_log("byte_counter: %" PRId64 " bytes written, %" PRId64 " read", bytes_written, bytes_read);
}

static const sluice_parameter_t parameters[] = {
    {"max_ranks", SLUICE_INTEGER, "16", &max_ranks, "Declines a file with more ranks, since each rank logs"},
    {},
};

static const sluice_fbtl_t byte_counter = {
    .base = {.abi = SLUICE_ABI,
             .name = "byte_counter",
             .priority = 90,
             .query = query_file,
             .parameters = parameters},
    .state_size = sizeof(counters_t),
    .transfer = transfer_batch,
    .release = log_counters,
};

SLUICE_COMPONENT(fbtl, byte_counter, byte_counter);
