/* Prints the tables of docs/scaling.md. */
#include "test/unit/simulation/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double get_cpu_time_ms()
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Each rank makes the plan for itself, and looks for its first round. Here one thread does that for all. */
static double time_planning(const char *name, const call_t *call)
{
    const sluice_fcoll_t *planner = load_planner(name);
    double start = get_cpu_time_ms();
    for (int64_t rank = 0; rank < RANK_COUNT; rank++) {
        sluice_plan_t plan = planner->plan(&call->pattern);
        sluice_stream_t file = get_rank_stream(call, rank);
        sluice_plan_find_next_round(&plan, &file, call->layout->size, 0);
    }
    return get_cpu_time_ms() - start;
}

static void print_row(const char *planner, const access_t *access, const file_system_t *file_system,
                      const sluice_buffers_t *buffers)
{
    call_t call = plan_call(planner, access, file_system);
    traffic_t traffic = count_traffic(&call, buffers->send_size);
    int64_t buffer_bytes =
        2 * (call.plan.bytes_per_round + call.plan.bytes_per_round / 8); /* with their coverage */
    printf("| %s | %s | %s | %.1f | %" PRId64 " | %" PRId64 " | %" PRId64 " / %" PRId64 " | %" PRId64
           " / %" PRId64 " | %.1f |\n",
           access->name, file_system->name, planner, time_planning(planner, &call),
           call.plan.aggregator_count, traffic.step_count, traffic.sent.per_step, traffic.sent.total,
           traffic.received.per_step, traffic.received.total,
           (double)(buffers->send_size + buffer_bytes + traffic.largest_message) / SLUICE_MIB);
    sluice_layout_release(call.layout);
}

static void print_memory(const sluice_buffers_t *buffers)
{
    int64_t lists = buffers->memory + buffers->memory_size - (char *)buffers->requests;
    printf("| rank | maximum memory, KiB |\n|---|--:|\n");
    printf("| ordinary | %" PRId64 " |\n", buffers->send_size / SLUICE_KIB);
    printf("| node leader | %" PRId64 " |\n", (buffers->send_size + lists) / SLUICE_KIB);
    printf("| aggregator | %" PRId64 " |\n\n", (buffers->send_size + buffers->memory_size) / SLUICE_KIB);
}

void print_report()
{
    sluice_buffers_t buffers = {};
    sluice_buffers_allocate(&buffers, BUFFER_HINT, RANKS_PER_NODE, RANK_COUNT, false);
    if (!buffers.memory)
        abort();
    print_memory(&buffers);
    printf("| access | file system | planner | planning, ms | aggregators | steps | leader sends | "
           "aggregator receives | aggregator uses, MiB |\n|---|---|---|--:|--:|--:|--:|--:|--:|\n");
    for (int i = 0; i < SLUICE_COUNT_OF(accesses); i++) {
        print_row("vulcan", &accesses[i], &file_systems[0], &buffers);
        print_row("two_phase", &accesses[i], &file_systems[1], &buffers);
    }
    sluice_buffers_free(&buffers);
}
