/* The arithmetic of a plan. A row assigns one file domain to each aggregator, and takes as many rounds as a
 * domain needs. The last row of a cycle may be incomplete. Searches skip from extent to extent, so empty
 * ranges cost nothing. */
#include "mca/fcoll/fcoll.h"

static int64_t get_rounds_per_row(const sluice_plan_t *plan)
{
    return sluice_divide_up(plan->domain_size, plan->bytes_per_round);
}

/* File domains are numbered from the origin, across cycles. */
static int64_t get_domain_start(const sluice_plan_t *plan, int64_t domain)
{
    return plan->origin + domain * plan->domain_size;
}

static int64_t get_domain_index(const sluice_plan_t *plan, int64_t offset)
{
    return (offset - plan->origin) / plan->domain_size;
}

static int64_t get_cycle_length(const sluice_plan_t *plan)
{
    return sluice_max(plan->domains_per_cycle, plan->aggregator_count);
}

static int64_t get_rows_per_cycle(const sluice_plan_t *plan)
{
    return sluice_divide_up(get_cycle_length(plan), plan->aggregator_count);
}

static int64_t get_row(const sluice_plan_t *plan, int64_t domain)
{
    int64_t cycle_length = get_cycle_length(plan);
    return domain / cycle_length * get_rows_per_cycle(plan) + domain % cycle_length / plan->aggregator_count;
}

static int64_t get_first_domain(const sluice_plan_t *plan, int64_t row)
{
    int64_t row_count = get_rows_per_cycle(plan);
    return row / row_count * get_cycle_length(plan) + row % row_count * plan->aggregator_count;
}

sluice_range_t sluice_plan_get_range(const sluice_plan_t *plan, int64_t aggregator, int64_t round)
{
    int64_t row_rounds = get_rounds_per_row(plan), row = round / row_rounds;
    int64_t domain_start = get_domain_start(plan, get_first_domain(plan, row) + aggregator);
    int64_t row_end = get_domain_start(plan, get_first_domain(plan, row + 1));
    if (domain_start >= row_end)
        return (sluice_range_t){row_end, row_end};
    int64_t start = domain_start + round % row_rounds * plan->bytes_per_round;
    int64_t end = sluice_min(start + plan->bytes_per_round, domain_start + plan->domain_size);
    return (sluice_range_t){start, end};
}

/* The first `remainder` nodes have one aggregator more than the others. */
int64_t sluice_plan_get_map_rank(const sluice_plan_t *plan, int64_t node_count, int64_t aggregator)
{
    if (plan->is_cyclic)
        return aggregator;
    int64_t per_node = plan->aggregator_count / node_count, remainder = plan->aggregator_count % node_count;
    if (aggregator < remainder * (per_node + 1))
        per_node++;
    else
        aggregator -= remainder;
    return aggregator % per_node * node_count + aggregator / per_node;
}

int64_t sluice_plan_get_aggregator(const sluice_plan_t *plan, int64_t node_count, int64_t map_rank)
{
    if (plan->is_cyclic)
        return map_rank;
    int64_t per_node = plan->aggregator_count / node_count, node = map_rank % node_count;
    return node * per_node + sluice_min(node, plan->aggregator_count % node_count) + map_rank / node_count;
}

/* Returns the file offset of the stream's first byte at or past `offset`, or -1. */
static int64_t find_next_offset(const sluice_stream_t *file, int64_t bytes, int64_t offset)
{
    int64_t bytes_below = sluice_stream_count_below(file, bytes, offset);
    return bytes_below < bytes ? sluice_stream_get_offset(file, bytes_below) : -1;
}

int64_t sluice_plan_find_next_aggregator(const sluice_plan_t *plan, const sluice_stream_t *file,
                                         int64_t bytes, int64_t round, int64_t aggregator)
{
    int64_t first_domain = get_first_domain(plan, round / get_rounds_per_row(plan));
    while (aggregator < plan->aggregator_count) {
        sluice_range_t range = sluice_plan_get_range(plan, aggregator, round);
        int64_t offset = find_next_offset(file, bytes, range.start);
        if (offset < 0)
            break;
        if (offset < range.end)
            return aggregator;
        aggregator = sluice_max(aggregator + 1, get_domain_index(plan, offset) - first_domain);
    }
    return plan->aggregator_count;
}

int64_t sluice_plan_find_next_round(const sluice_plan_t *plan, const sluice_stream_t *file, int64_t bytes,
                                    int64_t round)
{
    int64_t row_rounds = get_rounds_per_row(plan), min_round = SLUICE_NO_ROUND;
    int64_t search_start = sluice_plan_get_range(plan, 0, round).start;
    for (int64_t offset; min_round > round && (offset = find_next_offset(file, bytes, search_start)) >= 0;) {
        int64_t domain = get_domain_index(plan, offset), first_round = get_row(plan, domain) * row_rounds;
        if (first_round >= min_round)
            break;
        int64_t data_round = first_round + (offset - get_domain_start(plan, domain)) / plan->bytes_per_round;
        if (data_round < round) {
            search_start = get_domain_start(plan, domain) + (round - first_round) * plan->bytes_per_round;
        } else {
            min_round = sluice_min(min_round, data_round);
            search_start = get_domain_start(plan, domain + 1);
        }
    }
    return min_round;
}
