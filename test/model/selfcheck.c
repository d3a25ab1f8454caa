/*
 * Checks the model's type maps against the host's datatype engine, so that a model test failure implicates
 * Sluice.
 */
#include "test/model/rng.h"
#include "test/model/type_map.h"
#include "test/support/test.h"

enum { ITEM_COUNT = 2, MAX_SPAN = 100000 };

static void compare_with_pack(const struct type_map *map, bool monotonic)
{
    long low, high;
    int entry_count = ITEM_COUNT * map->count, packed = 0;
    get_map_span(map, &low, &high);
    high += (ITEM_COUNT - 1) * map->extent;
    if (high - low > MAX_SPAN)
        return;
    int *memory = test_alloc((high - low) * sizeof *memory),
        *actual = test_alloc(entry_count * sizeof *actual);
    for (long offset = low; offset < high; offset++)
        memory[offset - low] = (int)offset;
    REQUIRE_OK(MPI_Pack(memory - low, ITEM_COUNT, map->type, actual, entry_count * (int)sizeof *actual,
                        &packed, MPI_COMM_SELF));
    CHECK_EQ(packed, entry_count * sizeof *actual);
    for (int i = 0; i < entry_count; i++) {
        CHECK_EQ(actual[i], get_entry_offset(map, i));
        CHECK(actual[i] == 0 || memory[actual[i] - low] != 0, "offset %d occurs twice", actual[i]);
        CHECK(!monotonic || actual[i] > (i ? actual[i - 1] : -1), "the offset of entry %d is not increasing",
              i);
        memory[get_entry_offset(map, i) - low] = 0;
    }
}

TEST(type_maps_match_mpi_pack, NO_REQUIREMENTS)
{
    for (long seed = test_config.seed + rank; seed < test_config.seed + 10 * test_config.sequence_count;
         seed += rank_count) {
        struct type_constraints constraints = {MPI_INT, 1, .monotonic = seed % 2};
        set_context("seed %ld", seed);
        seed_rng(seed);
        struct type_map map = random_type_map(&constraints);
        compare_with_pack(&map, constraints.monotonic);
        free_test_allocations();
    }
}
