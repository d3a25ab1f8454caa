/* Aggregator placement: ROMIO's ranklist, from cb_config_list and the topology. A context keeps it between
 * files.
 *
 * Local ranks are assigned round-robin over a node's NUMA domains, and local rank 0 is the node's leader. Map
 * ranks go first to every node's local rank 0, then to every local rank 1, and so on. The lowest map ranks
 * are the aggregators, so no rank needs a table of them. */
#pragma once

#include "ompi/collective/buffers.h"
#include "ompi/collective/tuning.h"
#include "ompi/comm/allreduce.h"
#include "opal/hints.h"

typedef struct {
    MPI_Comm comm, node_comm; /* ordered by map rank, and by local rank */
    int rank, local_rank;
    int local_size, max_local_size;               /* of this node, and of the largest */
    int max_aggregators, max_aggregators_on_node; /* that cb_config_list allows */
    bool is_numa_aware;
    bool is_isolated; /* no memory is shared: every rank is the leader of a node of its own */
    char config_list[SLUICE_HINT_LENGTH];
    sluice_buffers_t buffers;
    alignas(8) char payload[SLUICE_SMALL_WRITE_MAX_BYTES + SLUICE_PAYLOAD_OVERHEAD]; /* of the summary */
} sluice_aggregator_map_t;

/* nullptr until one has been created. */
static inline sluice_aggregator_map_t *sluice_get_aggregator_map(const sluice_comm_t *comm)
{
    return comm->aggregator_map.data;
}

bool sluice_aggregator_map_matches(const sluice_comm_t *comm, const char *config_list, bool is_numa_aware);
/* Collective. Places the aggregators, and replaces the context's map. Reading the NUMA topology takes
 * milliseconds the first time. */
sluice_status_t sluice_aggregator_map_create(sluice_comm_t *comm, const char *config_list,
                                             bool is_numa_aware);
/* Collective. Creates a map unless one matches on all ranks. It ignores NUMA domains, for a file without a
 * planner, where usually all ranks aggregate. */
sluice_status_t sluice_aggregator_map_ensure(sluice_comm_t *comm, const char *config_list);

/* Collective. Returns false on all ranks if one of them is out of memory. Where the ranks of a node cannot
 * share memory, the map becomes isolated. */
bool sluice_aggregator_map_create_buffers(const sluice_comm_t *comm, int64_t cb_buffer_size);
