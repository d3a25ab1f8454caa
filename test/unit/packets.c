/* Packets of any capacity carry any monotonic access to and from a collective buffer. */
#include "ompi/collective/packet.h"
#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

enum { CASES = 400, BUFFER_START = 1 << 20 };

/* The collective buffer starts at the tree's offset 0. */
typedef struct {
    tree_t tree;
    int64_t capacity;
    char *data, *buffer;
    sluice_packet_t *packet;
} fixture_t;

static fixture_t create_fixture()
{
    fixture_t fixture = {.tree = create_random_tree(MONOTONIC),
                         .capacity = SLUICE_PACKET_SIZE_MIN + random_int(0, 1 << random_int(0, 14))};
    fixture.data = malloc(fixture.tree.size);
    fixture.buffer = calloc(1, fixture.tree.end);
    fixture.packet = malloc(fixture.capacity);
    return fixture;
}

static int64_t encode_packet(const fixture_t *fixture, bool is_write, int64_t start)
{
    sluice_batch_t batch = {is_write,
                            {fixture->tree.layout, BUFFER_START, start},
                            sluice_stream_from_buffer(fixture->data + start),
                            fixture->tree.size - start,
                            0,
                            0,
                            0};
    sluice_packet_encode(fixture->packet, fixture->capacity, &batch, BUFFER_START);
    assert_in_range(fixture->packet->data_size, 1, batch.bytes);
    assert_true(sluice_packet_get_size(fixture->packet) <= fixture->capacity);
    return fixture->packet->data_size;
}

static void free_fixture(fixture_t *fixture)
{
    free_tree(&fixture->tree);
    free(fixture->data);
    free(fixture->buffer);
    free(fixture->packet);
}

UNIT(writes_scatter_and_mark_exactly_their_bytes)
{
    for (int i = 0; i < CASES; i++) {
        fixture_t fixture = create_fixture();
        uint64_t *coverage = calloc(fixture.tree.end / 64 + 1, sizeof *coverage);
        fill_random(fixture.data, fixture.tree.size);
        for (int64_t start = 0; start < fixture.tree.size;) {
            start += encode_packet(&fixture, true, start);
            sluice_packet_scatter(fixture.packet, 0, fixture.buffer, coverage);
        }
        for (int64_t offset = 0, position = 0; offset < fixture.tree.end; offset++) {
            bool written = fixture.tree.offsets[position] == offset;
            assert_int_equal(coverage[offset / 64] >> offset % 64 & 1, written);
            assert_int_equal(fixture.buffer[offset], written ? fixture.data[position++] : 0);
        }
        free(coverage);
        free_fixture(&fixture);
    }
}

UNIT(reads_stop_at_the_end_of_the_file)
{
    for (int i = 0; i < CASES; i++) {
        fixture_t fixture = create_fixture();
        int64_t valid_bytes = i % 4 ? random_int(0, fixture.tree.end) : fixture.tree.end;
        fill_random(fixture.buffer, valid_bytes);
        for (int64_t start = 0; start < fixture.tree.size;) {
            int64_t size = encode_packet(&fixture, false, start), bytes_read = 0;
            sluice_payload_t *payload = sluice_packet_get_payload(fixture.packet);
            sluice_packet_gather(fixture.packet, fixture.buffer, valid_bytes, payload);
            for (; bytes_read < size && fixture.tree.offsets[start + bytes_read] < valid_bytes; bytes_read++)
                assert_int_equal(payload->data[bytes_read],
                                 fixture.buffer[fixture.tree.offsets[start + bytes_read]]);
            assert_int_equal(payload->bytes_read, bytes_read);
            start += size;
        }
        free_fixture(&fixture);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_scatter_and_mark_exactly_their_bytes),
        cmocka_unit_test(reads_stop_at_the_end_of_the_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
