/* The fcoll framework: partitions a collective access into file domains, and assigns them to aggregators.
 * Planners make no MPI calls. One two-phase engine executes every plan. */
#pragma once

#include "mca/query.h"
#include "opal/io_batch.h"

/* One collective access, summed over the ranks. It is the same on all of them. */
typedef struct {
    bool is_write, is_local;
    bool has_target_locks; /* a write between nodes, to a file with that trait */
    bool is_sieved;        /* aggregators transfer the holes too */
    bool uses_direct_io;   /* each request waits for the server, and a write for its disk */
    int64_t start, end;    /* file offsets */
    int64_t bytes, extent_count;
    int64_t rank_count, node_count;
    int64_t max_aggregators;           /* ranks that cb_config_list allows */
    int64_t requested_aggregators;     /* cb_nodes, or 0 */
    int64_t stripe_size, stripe_count; /* 0 if unknown */
    int64_t aggregators_per_stripe;    /* romio_lustre_co_ratio, or 0 */
    int64_t max_bytes_per_round;       /* the capacity of an aggregator's collective buffer */
} sluice_access_pattern_t;

/* From `origin`, file domains are assigned to the aggregators round-robin. In each round, an aggregator
 * transfers `bytes_per_round` of its domain. The aggregators are spread evenly over the nodes. */
typedef struct {
    int64_t aggregator_count;
    int64_t origin, domain_size, bytes_per_round;
    bool is_per_node; /* each node has aggregator_count aggregators, for its own ranks' data */
    bool is_cyclic;   /* aggregators are numbered round-robin over the nodes, and not node by node */
    /* If it exceeds aggregator_count, the assignment restarts after this many domains: a cycle. */
    int64_t domains_per_cycle;
} sluice_plan_t;

typedef struct {
    sluice_component_t base;
    /* Called for a non-empty access that is to be aggregated. Without it, only a write for which the
     * fbtl prefers aggregation is, with the default plan. */
    sluice_plan_t (*plan)(const sluice_access_pattern_t *pattern);
} sluice_fcoll_t;

/* The bytes that the aggregators transfer to or from the file. */
static inline int64_t sluice_fcoll_get_io_bytes(const sluice_access_pattern_t *pattern)
{
    return pattern->is_sieved ? pattern->end - pattern->start : pattern->bytes;
}

/* Whether the transferred bytes fill at least half of their range. */
static inline bool sluice_fcoll_is_dense(const sluice_access_pattern_t *pattern)
{
    return sluice_fcoll_get_io_bytes(pattern) >= (pattern->end - pattern->start) / 2;
}

/* Whether the number of stripes determines that of the aggregators. */
static inline bool sluice_fcoll_is_striped(const sluice_access_pattern_t *pattern)
{
    return pattern->stripe_count > (pattern->has_target_locks ? 0 : 1);
}

/* On a remote file system, this many aggregators saturate a node's link. */
enum { SLUICE_AGGREGATORS_PER_NODE = 2 };

/* The number of aggregators before pattern->max_aggregators applies. `max_count` limits it only if neither
 * cb_nodes nor the stripes determine it. */
int64_t sluice_fcoll_count_aggregators(const sluice_access_pattern_t *pattern, int64_t max_count);

/* Returns a plan whose origin is on a stripe boundary, and whose domains are whole stripes that take one
 * round. Planners adjust it. */
sluice_plan_t sluice_fcoll_get_default_plan(const sluice_access_pattern_t *pattern);

/* The alignment that file domains should have. */
int64_t sluice_fcoll_get_alignment(const sluice_access_pattern_t *pattern);

constexpr int64_t SLUICE_NO_ROUND = SLUICE_OFFSET_MAX;

/* The range is empty if the cycle has no domain left for that aggregator. */
sluice_range_t sluice_plan_get_range(const sluice_plan_t *plan, int64_t aggregator, int64_t round);

/* The aggregator map orders the ranks round-robin over the nodes, and the first ones aggregate. But
 * aggregators are numbered node by node, as ranks usually are: where the file is in rank order, most data
 * then stays on its node. These two convert between the numberings. */
int64_t sluice_plan_get_map_rank(const sluice_plan_t *plan, int64_t node_count, int64_t aggregator);
int64_t sluice_plan_get_aggregator(const sluice_plan_t *plan, int64_t node_count, int64_t map_rank);

/* The first round from `round` that has any of the next `bytes` of a monotonic stream, or SLUICE_NO_ROUND. */
int64_t sluice_plan_find_next_round(const sluice_plan_t *plan, const sluice_stream_t *file, int64_t bytes,
                                    int64_t round);
/* The first aggregator, from `aggregator`, that has any of them in `round`; or plan->aggregator_count. */
int64_t sluice_plan_find_next_aggregator(const sluice_plan_t *plan, const sluice_stream_t *file,
                                         int64_t bytes, int64_t round, int64_t aggregator);
