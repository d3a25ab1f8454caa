/* fs lustre between nodes, against the mock. The row has two nodes, and ranks in order. */
#include "test/filesystems/fixture.h"

enum { NODE_COUNT = 2, UNIT = 64 * KIB, MAX_STRIPE_COUNT = 32 };

static struct mock *mount_with_layout(const struct lov *layout)
{
    struct mock *mock = mount_mock((struct mount){.magic = LUSTRE, .options = "rw,flock"});
    memcpy(mock->mount.directory_layout, layout, sizeof mock->mount.directory_layout);
    return mock;
}

TEST(a_new_file_has_a_stripe_for_each_node, MULTIPLE_RANKS)
{
    static const struct {
        const char *name, *hints;
        int count;
        struct lov directory[LOV_MAX_COMPONENTS];
    } cases[] = {
        {"no layout", "", NODE_COUNT, {}},
        {"a size hint", "striping_unit=1m", NODE_COUNT, {}},
        {"a ratio", "overstriping_ratio=3", 3 * NODE_COUNT, {}},
        {"a count hint", "striping_factor=1", 1, {}},
        {"the server's default", "", NODE_COUNT, {{LOV_V1, LOV_RAID0, MIB, 1, .is_builtin = true}}},
        {"a wider default", "", 4, {{LOV_V1, LOV_RAID0, MIB, 4, .is_builtin = true}}},
        {"a directory without a count", "", NODE_COUNT, {{LOV_V1, LOV_RAID0, .stripe_size = MIB}}},
        {"a directory with one stripe", "", 1, {{LOV_V1, LOV_RAID0, .stripe_count = 1}}},
        {"progressive",
         "",
         5,
         {{LOV_V1, LOV_RAID0, .stripe_size = MIB}, {LOV_V1, LOV_RAID0, MIB, 5, .start = MIB}}},
    };
    EACH (test_case, cases) {
        set_context("%s", test_case->name);
        mount_with_layout(test_case->directory);
        MPI_File file = open_with_hints(MOCK_FILE, test_case->hints);
        CHECK_STRING(get_hint(file, "striping_factor"), format_string("%d", test_case->count));
        close_file(&file);
    }
}

struct layout_case {
    const char *name, *hints;
    int counts[LOV_MAX_COMPONENTS]; /* of the components, once they are instantiated */
    int writers_per_object;
    struct lov layout[LOV_MAX_COMPONENTS];
};

/* Checks that each object, which has one lock, was written from one node, by few enough ranks. */
static void check_writers(const struct mock *mock, const struct layout_case *test_case)
{
    unsigned rank_masks[LOV_MAX_COMPONENTS][MAX_STRIPE_COUNT] = {};
    for (const struct request *request = mock->requests; request < mock->requests + mock->request_count;
         request++)
        for (int64_t unit = request->offset / UNIT;
             request->is_write && unit * UNIT < request->offset + request->length; unit++) {
            int index = 0;
            while (test_case->layout[index + 1].magic &&
                   test_case->layout[index + 1].start <= (uint64_t)unit * UNIT)
                index++;
            rank_masks[index][unit * UNIT / test_case->layout[index].stripe_size % test_case->counts[index]] =
                1U << rank;
        }
    MPI_Allreduce(MPI_IN_PLACE, rank_masks, LOV_MAX_COMPONENTS * MAX_STRIPE_COUNT, MPI_UNSIGNED, MPI_BOR,
                  MPI_COMM_WORLD);
    unsigned first_node_mask = (1U << rank_count / NODE_COUNT) - 1;
    for (int index = 0; index < LOV_MAX_COMPONENTS; index++)
        for (int object = 0; object < test_case->counts[index]; object++) {
            unsigned mask = rank_masks[index][object];
            CHECK(__builtin_popcount(mask) == test_case->writers_per_object &&
                      !(mask & first_node_mask && mask & ~first_node_mask),
                  "object %d of component %d was written by the ranks of mask %#x", object, index, mask);
        }
}

/* Long unaligned blocks alternate with short ones, which rank 0 could write alone. */
static void write_blocks(MPI_File file, const uint8_t *image, int size)
{
    static const int lengths[] = {150000, 1000};
    for (int offset = 0, i = 0; offset < size; offset += lengths[i++ % 2] * rank_count) {
        int start = offset + rank * lengths[i % 2], length = start < size ? size - start : 0;
        length = length < lengths[i % 2] ? length : lengths[i % 2];
        transfer_data(find_routine(i % 4 < 2 ? "write_at_all" : "write_at_all_begin"), WRITE, file, start,
                      (uint8_t *)image + (length ? start : 0), length, MPI_BYTE);
    }
}

TEST(each_object_has_one_writer, MULTIPLE_RANKS)
{
    enum { SIZE = 64 * UNIT };
    static const struct layout_case cases[] = {
        {"one stripe", "", {1}, 1, {{LOV_V1, LOV_RAID0, UNIT, .stripe_count = 1}}},
        {"plain", "", {4}, 1, {{LOV_V1, LOV_RAID0, UNIT, .stripe_count = 4}}},
        {"a prime count above the ranks", "", {7}, 1, {{LOV_V1, LOV_RAID0, UNIT, .stripe_count = 7}}},
        {"overstriped", "", {30}, 1, {{LOV_V1, LOV_OVERSTRIPED, UNIT, .stripe_count = 30}}},
        {"two aggregators each",
         "romio_lustre_co_ratio=2",
         {2},
         2,
         {{LOV_V1, LOV_RAID0, UNIT, .stripe_count = 2}}},
        {"progressive, to every target of a pool",
         "",
         {1, 2, POOL_OST_COUNT},
         1,
         {{LOV_V1, LOV_RAID0, UNIT, .stripe_count = 1},
          {LOV_V1, LOV_RAID0, 2 * UNIT, 2, .start = 4L * UNIT},
          {LOV_V3, LOV_RAID0, UNIT, LOV_ALL, .start = 24L * UNIT, .pool = "disk"}}},
        {"data on MDT",
         "",
         {1, OST_COUNT},
         1,
         {{LOV_V1, LOV_MDT, .stripe_size = 12 * UNIT},
          {LOV_V1, LOV_RAID0, UNIT, LOV_ALL, .start = 12L * UNIT}}},
    };
    uint8_t *image = make_pattern(SIZE, 1);
    EACH (test_case, cases) {
        set_context("%s", test_case->name);
        struct mock *mock = mount_with_layout(test_case->layout);
        MPI_File file = open_with_hints(MOCK_FILE, test_case->hints);
        write_blocks(file, image, SIZE);
        close_file(&file);
        check_writers(mock, test_case);
        CHECK_FILE(MOCK_FILE, image, SIZE);
    }
}
