/* Atomic mode: overlapping accesses are serialized. */
#include "test/support/test.h"

struct fixture {
    MPI_File file;
    const struct access_routine *routine;
    int int_count, round_count;
};

static struct fixture create_fixture(bool strided)
{
    struct fixture fixture = {open_file(make_filename(), CREATE), access_routines, get_large_size() / 32,
                              test_config.features & SINGLE_NODE ? 40 : 6};
    set_view(fixture.file, 0, MPI_INT, strided ? make_resized(make_contiguous(96, MPI_INT), 1000) : MPI_INT);
    REQUIRE_OK(MPI_File_set_atomicity(fixture.file, true));
    transfer_data(access_routines, WRITE, fixture.file, 0, test_alloc(fixture.int_count * sizeof(int)),
                  fixture.int_count, MPI_INT);
    wait_for_all_ranks();
    return fixture;
}

/* Every write fills the region with a single value, so every read must return a single value. */
static void write_and_read(int thread, void *argument)
{
    const struct fixture *fixture = argument;
    int *data = test_alloc(fixture->int_count * sizeof *data);
    for (int round = 0; round < fixture->round_count; round++) {
        for (int i = 0; i < fixture->int_count; i++)
            data[i] = (round * rank_count + rank) * THREAD_COUNT + thread;
        transfer_data(fixture->routine, WRITE, fixture->file, 0, data, fixture->int_count, MPI_INT);
        CHECK_EQ(transfer_data(fixture->routine, READ, fixture->file, 0, data, fixture->int_count, MPI_INT),
                 fixture->int_count * sizeof(int));
        CHECK(memcmp(data, data + 1, (fixture->int_count - 1) * sizeof *data) == 0,
              "a read returned data from two different writes");
    }
}

TEST(mode_is_reported, NO_REQUIREMENTS)
{
    int flag;
    MPI_File file = open_file("data", CREATE);
    for (int step = 0; step < 3; step++) {
        REQUIRE_OK(MPI_File_get_atomicity(file, &flag));
        CHECK_EQ(!!flag, step % 2);
        /* Any nonzero value is true, and the ranks may pass different ones. */
        REQUIRE_OK(MPI_File_set_atomicity(file, flag ? 0 : 1 + rank));
    }
    close_file(&file);
}

TEST(between_ranks, MULTIPLE_RANKS)
{
    for (int strided = 0; strided < 2; strided++) {
        struct fixture fixture = create_fixture(strided);
        EACH (routine, basic_routines) {
            set_context("%s, strided %d", routine->name, strided);
            fixture.routine = routine;
            write_and_read(0, &fixture);
        }
        close_file(&fixture.file);
    }
}

TEST(between_threads, THREAD_MULTIPLE)
{
    struct fixture fixture = create_fixture(true);
    run_in_threads(write_and_read, &fixture);
    fixture.routine = &basic_routines[2];
    run_in_threads(write_and_read, &fixture);
    close_file(&fixture.file);
}

TEST(converted_accesses, MULTIPLE_RANKS)
{
    struct fixture fixture = create_fixture(false);
    REQUIRE_OK(MPI_File_set_view(fixture.file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    fixture.int_count = get_large_size();
    fixture.round_count = 4;
    write_and_read(0, &fixture);
    close_file(&fixture.file);
}

TEST(size_never_reflects_a_partial_write, MULTIPLE_RANKS | SINGLE_NODE)
{
    enum { SIZE = 48 * MIB };
    MPI_Offset size = 0;
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    if (rank == 0)
        transfer_data(access_routines, WRITE, file, 0, test_alloc(SIZE), SIZE, MPI_BYTE);
    while (size == 0)
        size = get_file_size(file);
    CHECK_EQ(size, SIZE);
    close_file(&file);
}

TEST(no_sync_is_needed, MULTIPLE_RANKS)
{
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    for (int round = 0; round < 3 * rank_count; round++) {
        int read_data = -1;
        if (rank == round % rank_count)
            REQUIRE_OK(MPI_File_write_at(file, 0, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        wait_for_all_ranks();
        REQUIRE_OK(MPI_File_read_at(file, 0, &read_data, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(read_data, round);
        wait_for_all_ranks();
    }
    close_file(&file);
}

TEST(read_only_handles_may_be_atomic, NO_REQUIREMENTS)
{
    char read_data[4] = "";
    write_posix_file("data", "abc", 4);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    REQUIRE_OK(MPI_File_read_all(file, read_data, 4, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_STRING(read_data, "abc");
    close_file(&file);
}

/*
 * The ranks of a node invalidate its page cache concurrently, so each encounters pages that another is using.
 */
TEST(readers_that_share_a_cache, MULTIPLE_RANKS)
{
    enum { SIZE = 256 * KIB, ROUND_COUNT = 300 };
    uint8_t *data = test_alloc(SIZE);
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (rank == 0)
            transfer_data(access_routines, WRITE, file, 0, memset(data, round, SIZE), SIZE, MPI_BYTE);
        wait_for_all_ranks();
        transfer_data(access_routines, READ, file, 0, data, SIZE, MPI_BYTE);
        CHECK(data[0] == (uint8_t)round && memcmp(data, data + 1, SIZE - 1) == 0, "stale bytes in round %d",
              round);
        wait_for_all_ranks();
    }
    close_file(&file);
}
