/* A collective write on a large machine, without MPI: real planners, searches, packets and buffer sizes. */
#pragma once

#include "ompi/collective/buffers.h"
#include "ompi/collective/policy.h"

enum { NODE_COUNT = 1024, RANKS_PER_NODE = 64, RANK_COUNT = NODE_COUNT * RANKS_PER_NODE };
constexpr int64_t BUFFER_HINT = 32 * SLUICE_MIB;

/* Every rank has the same layout, from an origin of its own. Together they leave no hole. */
typedef struct {
    const char *name;
    int64_t extent_length;
    struct {
        int64_t count, stride;
    } repeats[2];
    int64_t (*origin)(int64_t rank);
} access_t;

typedef struct {
    const char *name;
    int64_t stripe_size, stripe_count;
} file_system_t;

extern const access_t accesses[3];
extern const file_system_t file_systems[3];

typedef struct {
    const access_t *access;
    sluice_layout_t *layout; /* the caller releases it */
    sluice_access_pattern_t pattern;
    sluice_plan_t plan;
} call_t;

const sluice_fcoll_t *load_planner(const char *name);
call_t plan_call(const char *planner, const access_t *access, const file_system_t *file_system);

static inline sluice_stream_t get_rank_stream(const call_t *call, int64_t rank)
{
    return (sluice_stream_t){call->layout, call->access->origin(rank), 0};
}

/* The maximum of any one rank. */
typedef struct {
    int64_t per_step, total;
} messages_t;

typedef struct {
    int64_t step_count, bytes;
    messages_t sent, received; /* by leaders, and by aggregators */
    int64_t largest_message;
} traffic_t;

/* Runs every exchange step of every rank, for a plan that crosses nodes. */
traffic_t count_traffic(const call_t *call, int64_t send_buffer_size);

void print_report();
