/* The simulated accesses, and their plans. */
#include "opal/framework.h"
#include "test/unit/simulation/simulation.h"

#include <stdlib.h>

/* No access starts on a stripe boundary. */
enum { HEADER = 4000, BLOCK = 47008, RECORD = 1024 };
/* 2,048 x 2,048 x 2,048 doubles, in boxes of 64 x 64 x 32. */
enum { ROW = 2048 * 8, PLANE = 2048 * ROW };

static int64_t get_block_origin(int64_t rank)
{
    return HEADER + rank * BLOCK;
}

static int64_t get_record_origin(int64_t rank)
{
    return HEADER + rank * RECORD;
}

static int64_t get_box_origin(int64_t rank)
{
    return HEADER + rank % 32 * 64 * 8 + rank / 32 % 32 * 64 * ROW + rank / 1024 * 32 * PLANE;
}

const access_t accesses[3] = {
    {"blocks", BLOCK, {{1, 0}, {1, 0}}, get_block_origin},
    {"records", RECORD, {{256, RECORD * RANK_COUNT}, {1, 0}}, get_record_origin},
    {"3-D array", 64 * 8, {{64, ROW}, {32, PLANE}}, get_box_origin},
};

const file_system_t file_systems[3] = {
    {"Lustre, 256 x 1 MiB", SLUICE_MIB, 256},
    {"GPFS, 8 MiB", 8 * SLUICE_MIB, 0},
    {"Lustre, 1,500 x 3 MiB", 3 * SLUICE_MIB, 1500},
};

const sluice_fcoll_t *load_planner(const char *name)
{
    static sluice_framework_t fcoll = {.name = "fcoll", .is_log_rank = true};
    if (fcoll.count == 0)
        sluice_framework_load(&fcoll, BUILD_TREE "/components/.libs");
    const sluice_component_entry_t *entry = sluice_framework_find(&fcoll, name);
    if (!entry)
        abort();
    return (const sluice_fcoll_t *)entry->component;
}

static sluice_layout_t *create_layout(const access_t *access)
{
    sluice_builder_t builder = {};
    sluice_layout_t *layout, *inner;
    sluice_builder_add_extent(&builder, 0, access->extent_length);
    if (sluice_builder_finish(&builder, &layout))
        abort();
    for (int i = 0; i < SLUICE_COUNT_OF(access->repeats); i++) {
        inner = layout;
        if (sluice_layout_repeat(inner, access->repeats[i].count, access->repeats[i].stride, &layout))
            abort();
        sluice_layout_release(inner);
    }
    return layout;
}

call_t plan_call(const char *planner, const access_t *access, const file_system_t *file_system)
{
    call_t call = {.access = access, .layout = create_layout(access)};
    call.pattern =
        (sluice_access_pattern_t){.is_write = true,
                                  .start = access->origin(0),
                                  .end = access->origin(RANK_COUNT - 1) + call.layout->end,
                                  .bytes = RANK_COUNT * call.layout->size,
                                  .extent_count = RANK_COUNT * call.layout->extent_count,
                                  .rank_count = RANK_COUNT,
                                  .node_count = NODE_COUNT,
                                  .max_aggregators = RANK_COUNT,
                                  .stripe_size = file_system->stripe_size,
                                  .stripe_count = file_system->stripe_count,
                                  .max_bytes_per_round = sluice_get_collective_buffer_size(BUFFER_HINT)};
    call.plan = load_planner(planner)->plan(&call.pattern);
    return call;
}
