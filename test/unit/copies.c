/* The copy kernels, against a copy of one byte at a time. */
#include "opal/copy.h"
#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

UNIT(blocks_of_every_length)
{
    enum { MAX_LENGTH = 300, COUNT = 3, CAPACITY = 8 * MAX_LENGTH, MIDDLE = CAPACITY / 2 };
    char from[CAPACITY], to[CAPACITY], expected[CAPACITY];
    fill_random(from, CAPACITY);
    for (int64_t length = 1; length <= MAX_LENGTH; length++) {
        int64_t to_stride = (length + random_int(0, 9)) * (random_int(0, 1) ? 1 : -1),
                from_stride = random_int(-MAX_LENGTH, MAX_LENGTH);
        memset(to, 0, CAPACITY);
        memset(expected, 0, CAPACITY);
        for (int64_t i = 0; i < COUNT; i++)
            memcpy(expected + MIDDLE + i * to_stride, from + MIDDLE + i * from_stride, length);
        sluice_copy_blocks(to + MIDDLE, to_stride, from + MIDDLE, from_stride, length, COUNT);
        assert_memory_equal(to, expected, CAPACITY);
    }
}

static sluice_stream_t create_block_stream(const char *start, int64_t length, int64_t count, int64_t stride)
{
    sluice_layout_t *block, *blocks;
    sluice_builder_t builder = {};
    sluice_builder_add_extent(&builder, 0, length);
    assert_int_equal(sluice_builder_finish(&builder, &block), SLUICE_OK);
    assert_int_equal(sluice_layout_repeat(block, count, stride, &blocks), SLUICE_OK);
    sluice_layout_release(block);
    return (sluice_stream_t){blocks, sluice_to_address(start), 0};
}

UNIT(nontemporal_blocks)
{
    enum { CAPACITY = 1 << 17, MIDDLE = CAPACITY / 2 };
    static char from[CAPACITY], to[CAPACITY], expected[CAPACITY];
    fill_random(from, CAPACITY);
    for (int i = 0; i < 1000; i++) {
        int64_t length = random_int(64, i % 2 ? 200 : 5000), count = random_int(1, 12),
                start = random_int(0, 99);
        int64_t to_stride = length + random_int(0, 1) * random_int(0, 99),
                from_stride = random_int(-5000, 5000);
        memset(to, 0, CAPACITY);
        memset(expected, 0, CAPACITY);
        for (int64_t block = 0; block < count; block++)
            memcpy(expected + start + block * to_stride, from + MIDDLE + block * from_stride, length);
        sluice_stream_t target = create_block_stream(to + start, length, count, to_stride),
                        source = create_block_stream(from + MIDDLE, length, count, from_stride);
        sluice_copy_streaming(&target, &source, length * count);
        assert_memory_equal(to, expected, CAPACITY);
        sluice_layout_release((sluice_layout_t *)target.layout);
        sluice_layout_release((sluice_layout_t *)source.layout);
    }
}

/* A tree in a buffer of exactly its span, or the same number of contiguous bytes. */
typedef struct {
    tree_t tree;
    bool flat;
    char *memory;
    int64_t span;
    sluice_stream_t stream;
} operand_t;

static operand_t create_operand(order_t order, bool flat)
{
    operand_t operand = {.tree = create_random_tree(order), .flat = flat};
    operand.span = flat ? operand.tree.size : operand.tree.end - operand.tree.start;
    operand.memory = malloc(operand.span);
    fill_random(operand.memory, operand.span);
    operand.stream = sluice_stream_from_buffer(operand.memory);
    if (!flat)
        operand.stream =
            (sluice_stream_t){operand.tree.layout, sluice_to_address(operand.memory) - operand.tree.start, 0};
    operand.stream.position = random_int(0, 1) ? 0 : random_int(0, operand.tree.size - 1);
    return operand;
}

static int64_t get_index(const operand_t *operand, int64_t distance)
{
    int64_t position = operand->stream.position + distance;
    return operand->flat ? position : operand->tree.offsets[position] - operand->tree.start;
}

static void check_copy(operand_t to, operand_t from)
{
    int64_t bytes = sluice_min(to.tree.size - to.stream.position, from.tree.size - from.stream.position);
    bytes = random_int(0, 1) ? bytes : random_int(0, bytes);
    char *expected = memcpy(malloc(to.span), to.memory, to.span);
    for (int64_t i = 0; i < bytes; i++)
        expected[get_index(&to, i)] = from.memory[get_index(&from, i)];
    (random_int(0, 1) ? sluice_copy : sluice_copy_streaming)(&to.stream, &from.stream, bytes);
    assert_memory_equal(to.memory, expected, to.span);
    free(expected);
    free(to.memory);
    free(from.memory);
    free_tree(&to.tree);
    free_tree(&from.tree);
}

UNIT(streams_of_any_layout)
{
    for (int i = 0; i < 2000; i++) {
        operand_t to = create_operand(DISJOINT, i % 4 == 1);
        check_copy(to, create_operand(ANY, i % 4 == 2 || i % 100 == 1));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_every_length),
        cmocka_unit_test(nontemporal_blocks),
        cmocka_unit_test(streams_of_any_layout),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
