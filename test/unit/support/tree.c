#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

enum { TARGET_SIZE = 6000 };

static void record_byte(tree_t *tree, int64_t offset)
{
    if ((tree->size & (tree->size - 1)) == 0) {
        int64_t *grown = realloc(tree->offsets, 2 * (tree->size + 1) * sizeof *grown);
        if (!grown)
            abort();
        tree->offsets = grown;
    }
    tree->start = tree->size ? sluice_min(tree->start, offset) : offset;
    tree->end = tree->size ? sluice_max(tree->end, offset + 1) : offset + 1;
    tree->offsets[tree->size++] = offset;
}

/* Often 0, so that extents merge. */
static int64_t random_gap(order_t order)
{
    return random_int(0, 2) ? random_int(order == ANY ? -20 : 0, 20) : 0;
}

/* Returns the offset for the lowest byte of a new part. */
static int64_t choose_offset(const tree_t *tree, int64_t span, order_t order)
{
    if (order != MONOTONIC && random_int(0, 2) == 0)
        return tree->start - span - random_gap(order);
    return tree->end + random_gap(order);
}

static void add_extent(tree_t *tree, sluice_builder_t *builder, order_t order)
{
    int64_t length = random_int(1, random_int(0, 7) ? 12 : 400), offset = choose_offset(tree, length, order);
    sluice_builder_add_extent(builder, offset, length);
    for (int64_t i = 0; i < length; i++)
        record_byte(tree, offset + i);
}

static void add_copies(tree_t *tree, sluice_builder_t *builder, tree_t child, order_t order)
{
    int64_t count =
        random_int(1, sluice_max(1, sluice_min(random_int(0, 3) ? 4 : 200, TARGET_SIZE / child.size)));
    int64_t stride = child.end - child.start + random_gap(order);
    if (order != MONOTONIC && random_int(0, 2) == 0)
        stride = -stride;
    int64_t last_offset = (count - 1) * stride;
    int64_t offset = choose_offset(tree, child.end - child.start + llabs(last_offset), order) - child.start -
                     sluice_min(last_offset, 0);
    sluice_builder_add(builder, offset, child.layout, count, stride);
    for (int64_t i = 0; i < count * child.size; i++)
        record_byte(tree, offset + i / child.size * stride + child.offsets[i % child.size]);
    free_tree(&child);
}

static tree_t create_subtree(order_t order, int64_t depth)
{
    tree_t tree = {};
    sluice_builder_t builder = {};
    int64_t parts = random_int(1, random_int(0, 9) ? 3 : 50);
    do {
        if (depth > 0 && random_int(0, 3))
            add_copies(&tree, &builder, create_subtree(order, depth - 1), order);
        else
            add_extent(&tree, &builder, order);
    } while (--parts > 0 && tree.size < TARGET_SIZE);
    assert_int_equal(sluice_builder_finish(&builder, &tree.layout), SLUICE_OK);
    return tree;
}

tree_t create_random_tree(order_t order)
{
    return create_subtree(order, random_int(0, 3));
}

void free_tree(tree_t *tree)
{
    sluice_layout_release(tree->layout);
    free(tree->offsets);
}
