/* fcoll individual: each rank transfers its own data. With a mapping, the page cache acts as the collective
 * buffer. The engine still uses two-phase I/O for a write if the fbtl prefers aggregation. */
#include "mca/fcoll/fcoll.h"

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    bool is_cb_enabled = query->hints->cb_read == SLUICE_ENABLE || query->hints->cb_write == SLUICE_ENABLE;
    bool needs_two_phase = query->rank_count > 1 && (!query->has_fast_noncontiguous || is_cb_enabled);
    if (needs_two_phase && !selection->is_user_requested)
        selection->priority = 1;
    return nullptr;
}

static const sluice_fcoll_t individual = {
    .base = {.abi = SLUICE_ABI, .name = "individual", .priority = 50, .query = query_file},
};

SLUICE_COMPONENT(fcoll, individual, individual);
