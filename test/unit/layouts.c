/* Layouts, seeks and cursors, against lists of offsets. */
#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

enum { CASES = 600 };

UNIT(summaries_and_seeks_match)
{
    for (int i = 0; i < CASES; i++) {
        tree_t tree = create_random_tree(i % 3);
        bool is_monotonic = true;
        int64_t extent_count = 1;
        for (int64_t position = 0; position < tree.size; position++) {
            assert_int_equal(sluice_layout_get_offset(tree.layout, position), tree.offsets[position]);
            is_monotonic &= position == 0 || tree.offsets[position] > tree.offsets[position - 1];
            extent_count += position > 0 && tree.offsets[position] != tree.offsets[position - 1] + 1;
        }
        assert_int_equal(tree.layout->size, tree.size);
        assert_int_equal(tree.layout->start, tree.start);
        assert_int_equal(tree.layout->end, tree.end);
        assert_int_equal(tree.layout->is_monotonic, is_monotonic);
        assert_in_range(tree.layout->extent_count, extent_count,
                        tree.size); /* extents adjacent across repeats count twice */
        free_tree(&tree);
    }
}

UNIT(cursors_advance_from_any_position_in_any_steps)
{
    for (int i = 0; i < CASES; i++) {
        tree_t tree = create_random_tree(ANY);
        sluice_stream_t stream = {tree.layout, random_int(-99, 99), random_int(0, tree.size - 1)};
        sluice_cursor_t cursor;
        sluice_cursor_start(&cursor, &stream);
        for (int64_t position = stream.position; position < tree.size;) {
            int64_t limit = random_int(1, tree.size - position);
            sluice_blocks_t next = sluice_cursor_peek(&cursor, limit);
            assert_in_range(next.length * next.count, 1, limit);
            int64_t length = random_int(0, 3) ? next.length : random_int(1, next.length);
            int64_t count = length == next.length ? random_int(1, next.count) : 1;
            for (int64_t byte = 0; byte < length * count; byte++)
                assert_int_equal(next.offset + byte / length * next.stride + byte % length,
                                 stream.origin + tree.offsets[position++]);
            sluice_cursor_advance(&cursor, length, count);
        }
        free_tree(&tree);
    }
}

UNIT(count_below_matches_the_model)
{
    for (int i = 0; i < CASES; i++) {
        tree_t tree = create_random_tree(MONOTONIC);
        sluice_stream_t stream = {tree.layout, random_int(0, 99), random_int(0, tree.size - 1)};
        int64_t bytes = random_int(0, tree.size - stream.position), below = 0;
        for (int64_t offset = tree.start - 2; offset < tree.end + 2;
             offset += random_int(1, 1 + tree.end / 2000)) {
            while (below < bytes && tree.offsets[stream.position + below] < offset)
                below++;
            assert_int_equal(sluice_stream_count_below(&stream, bytes, stream.origin + offset), below);
        }
        free_tree(&tree);
    }
}

UNIT(tiled_layouts_extend_to_the_offset_limit)
{
    for (int i = 0; i < CASES; i++) {
        tree_t tree = create_random_tree(MONOTONIC);
        int64_t stride = tree.end - tree.start + random_int(0, 2);
        sluice_layout_t *tiled;
        assert_int_equal(sluice_layout_tile(tree.layout, stride, &tiled), SLUICE_OK);
        assert_true(tiled->end > SLUICE_OFFSET_MAX / 2);
        int64_t position = i % 2 ? tiled->size - 1 : random_int(0, tiled->size - 1);
        int64_t offset = position / tree.size * stride + tree.offsets[position % tree.size];
        assert_int_equal(sluice_layout_get_offset(tiled, position), offset);
        assert_int_equal(sluice_stream_count_below(&(sluice_stream_t){tiled, 0, 0}, tiled->size, offset),
                         position);
        sluice_layout_release(tiled);
        free_tree(&tree);
    }
}

static sluice_layout_t *create_extent(int64_t length)
{
    sluice_builder_t builder = {};
    sluice_layout_t *extent = nullptr;
    sluice_builder_add_extent(&builder, 0, length);
    assert_int_equal(sluice_builder_finish(&builder, &extent), SLUICE_OK);
    return extent;
}

UNIT(overflow_is_rejected)
{
    static const struct {
        int64_t offset, count, stride;
    } rows[] = {{0, INT64_MAX, 8}, {0, SLUICE_OFFSET_MAX / 4, 0}, {0, 3, INT64_MAX},
                {0, 3, INT64_MIN}, {0, 1 << 30, -SLUICE_GIB * 8}, {INT64_MAX, 1, 0},
                {INT64_MIN, 1, 0}, {SLUICE_OFFSET_MAX - 4, 1, 0}, {SLUICE_OFFSET_MAX - 20, 2, 16}};
    sluice_layout_t *extent = create_extent(8), *layout;
    EACH (row, rows) {
        sluice_builder_t builder = {};
        sluice_builder_add(&builder, row->offset, extent, row->count, row->stride);
        assert_int_not_equal(sluice_builder_finish(&builder, &layout), SLUICE_OK);
        assert_string_not_equal(sluice_error_pop_message(), "");
    }
    assert_int_equal(extent->references, 1);
    sluice_layout_release(extent);
}

UNIT(depth_is_limited)
{
    sluice_layout_t *layout = create_extent(1), *outer;
    for (;; layout = outer) {
        sluice_builder_t builder = {};
        sluice_builder_add_extent(&builder, -2, 1);
        sluice_builder_add(&builder, 4, layout, 1, 0);
        if (sluice_builder_finish(&builder, &outer) != SLUICE_OK)
            break;
        sluice_layout_release(layout);
    }
    assert_int_equal(layout->depth, SLUICE_LAYOUT_DEPTH_MAX);
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &(sluice_stream_t){layout, 0, layout->size - 1});
    assert_int_equal(sluice_cursor_peek(&cursor, 1).offset, layout->end - 1);
    sluice_layout_release(layout);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summaries_and_seeks_match),
        cmocka_unit_test(cursors_advance_from_any_position_in_any_steps),
        cmocka_unit_test(count_below_matches_the_model),
        cmocka_unit_test(tiled_layouts_extend_to_the_offset_limit),
        cmocka_unit_test(overflow_is_rejected),
        cmocka_unit_test(depth_is_limited),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
