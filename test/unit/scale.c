/* The planners at 65,536 ranks on 1,024 nodes. With --report, prints what such calls cost instead. */
#include "test/unit/simulation/simulation.h"
#include "test/unit/support/unit.h"

/* Checks an aggregator's ranges, and returns the bytes of the access in them. */
static int64_t check_aggregator_ranges(const call_t *call, int64_t aggregator, bool one_target)
{
    const sluice_access_pattern_t *pattern = &call->pattern;
    int64_t bytes = 0, stripe = pattern->stripe_size,
            start = sluice_plan_get_range(&call->plan, aggregator, 0).start;
    for (int64_t round = 0;; round++) {
        sluice_range_t range = sluice_plan_get_range(&call->plan, aggregator, round);
        if (range.start >= pattern->end)
            return bytes;
        assert_int_equal(range.start % stripe, 0);
        assert_int_equal(range.end % stripe, 0);
        assert_in_range(range.end - range.start, 1, one_target ? stripe : pattern->max_bytes_per_round);
        if (one_target)
            assert_int_equal((range.start - start) / stripe % pattern->stripe_count, 0);
        bytes += sluice_max(sluice_min(range.end, pattern->end) - sluice_max(range.start, pattern->start), 0);
    }
}

static void check_plans(const char *planner, bool is_round_robin)
{
    EACH (access, accesses)
        EACH (file_system, file_systems) {
            call_t call = plan_call(planner, access, file_system);
            bool one_target = is_round_robin && file_system->stripe_count > 1;
            assert_true(sluice_should_aggregate(&call.pattern, 0));
            assert_in_range(call.plan.aggregator_count, call.plan.is_per_node ? 1 : 200,
                            call.plan.is_per_node ? RANKS_PER_NODE : RANK_COUNT);
            if (one_target)
                assert_int_equal(call.plan.aggregator_count, file_system->stripe_count);
            int64_t total = 0, mean_bytes = call.pattern.bytes / call.plan.aggregator_count;
            for (int64_t aggregator = 0; aggregator < call.plan.aggregator_count; aggregator++) {
                int64_t bytes = check_aggregator_ranges(&call, aggregator, one_target);
                assert_true(bytes <= mean_bytes + call.plan.bytes_per_round);
                total += bytes;
            }
            assert_int_equal(total, call.pattern.bytes);
            sluice_layout_release(call.layout);
        }
}

UNIT(plans_are_balanced_and_aligned)
{
    check_plans("vulcan", true);
    check_plans("dynamic_gen2", true);
    check_plans("two_phase", false);
    check_plans("dynamic", false);
}

/* A node's blocks lie in at most four stripes, and a stripe holds those of at most two nodes. */
UNIT(adjacent_blocks_need_few_messages)
{
    call_t call = plan_call("vulcan", &accesses[0], &file_systems[0]);
    traffic_t traffic = count_traffic(&call, 256 * SLUICE_KIB);
    assert_int_equal(traffic.bytes, call.pattern.bytes);
    assert_int_equal(traffic.step_count, sluice_divide_up(call.pattern.end, 256 * SLUICE_MIB));
    assert_int_equal(traffic.sent.total, 4);
    assert_int_equal(traffic.received.per_step, 2);
    sluice_layout_release(call.layout);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--report") == 0) {
        print_report();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_are_balanced_and_aligned),
        cmocka_unit_test(adjacent_blocks_need_few_messages),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
