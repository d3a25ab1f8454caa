/* The searches in a plan, against assigning each byte to its aggregator. */
#include "mca/fcoll/fcoll.h"
#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

enum { MAX_AGGREGATORS = 7 };

/* Returns, for each round, a bit for each aggregator that gets data. */
static uint8_t *assign_bytes(const sluice_plan_t *plan, const tree_t *tree, const sluice_stream_t *file,
                             int64_t bytes, int64_t rounds)
{
    uint8_t *masks = calloc(rounds, 1);
    for (int64_t i = 0; i < bytes; i++) {
        int64_t offset = file->origin + tree->offsets[file->position + i];
        int64_t domain = (offset - plan->origin) / plan->domain_size,
                domain_offset = (offset - plan->origin) % plan->domain_size;
        int64_t cycle_length = sluice_max(plan->domains_per_cycle, plan->aggregator_count);
        int64_t aggregator = domain % cycle_length % plan->aggregator_count;
        int64_t row = domain / cycle_length * sluice_divide_up(cycle_length, plan->aggregator_count) +
                      domain % cycle_length / plan->aggregator_count;
        int64_t round = row * sluice_divide_up(plan->domain_size, plan->bytes_per_round) +
                        domain_offset / plan->bytes_per_round;
        sluice_range_t range = sluice_plan_get_range(plan, aggregator, round);
        assert_in_range(offset, range.start, range.end - 1);
        assert_true(range.end - range.start <= plan->bytes_per_round);
        masks[round] |= 1 << aggregator;
    }
    return masks;
}

static void check_searches(const sluice_plan_t *plan, const sluice_stream_t *file, int64_t bytes,
                           const uint8_t *masks, int64_t rounds)
{
    for (int64_t round = rounds - 1, next_round = SLUICE_NO_ROUND; round >= 0; round--) {
        next_round = masks[round] ? round : next_round;
        assert_int_equal(sluice_plan_find_next_round(plan, file, bytes, round), next_round);
        for (int64_t from = plan->aggregator_count, next = from; from >= 0; from--) {
            next = masks[round] >> from & 1 ? from : next;
            assert_int_equal(sluice_plan_find_next_aggregator(plan, file, bytes, round, from), next);
        }
    }
}

UNIT(searches_find_every_range_with_data)
{
    for (int i = 0; i < 600; i++) {
        tree_t tree = create_random_tree(MONOTONIC);
        sluice_stream_t file = {tree.layout, random_int(50, 200), random_int(0, tree.size - 1)};
        int64_t bytes = random_int(0, tree.size - file.position),
                domain_size = random_int(1, 1 << random_int(1, 12));
        sluice_plan_t plan = {.aggregator_count = random_int(1, MAX_AGGREGATORS),
                              .origin = random_int(0, 50),
                              .domain_size = domain_size,
                              .bytes_per_round = random_int(1 + domain_size / 20, domain_size),
                              .domains_per_cycle = random_int(0, 2L * MAX_AGGREGATORS)};
        int64_t max_rows = 2 * ((file.origin + tree.end) / (domain_size * plan.aggregator_count) + 2);
        int64_t rounds = max_rows * sluice_divide_up(domain_size, plan.bytes_per_round);
        uint8_t *masks = assign_bytes(&plan, &tree, &file, bytes, rounds);
        check_searches(&plan, &file, bytes, masks, rounds);
        free(masks);
        free_tree(&tree);
    }
}

UNIT(empty_ranges_are_skipped)
{
    sluice_plan_t plan = {.aggregator_count = 4, .domain_size = 64, .bytes_per_round = 16};
    sluice_stream_t file = sluice_stream_from_offset(INT64_C(1) << 61);
    assert_int_equal(sluice_plan_find_next_round(&plan, &file, 1, 0), INT64_C(1) << 55);
}

UNIT(aggregators_are_numbered_node_by_node)
{
    for (int64_t node_count = 1; node_count <= 6; node_count++)
        for (sluice_plan_t plan = {.aggregator_count = 1}; plan.aggregator_count <= 20;
             plan.aggregator_count++) {
            int64_t aggregator = 0;
            for (int64_t node = 0; node < node_count; node++)
                for (int64_t map_rank = node; map_rank < plan.aggregator_count;
                     map_rank += node_count, aggregator++) {
                    assert_int_equal(sluice_plan_get_map_rank(&plan, node_count, aggregator), map_rank);
                    assert_int_equal(sluice_plan_get_aggregator(&plan, node_count, map_rank), aggregator);
                }
        }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_find_every_range_with_data),
        cmocka_unit_test(empty_ranges_are_skipped),
        cmocka_unit_test(aggregators_are_numbered_node_by_node),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
