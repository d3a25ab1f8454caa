/* When Sluice's writes become visible to other ranks, handles and processes, and theirs to Sluice. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_contents(MPI_File file, const uint8_t *image, int size)
{
    uint8_t *read_data = test_alloc(size + 1);
    CHECK_EQ(get_file_size(file), size);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, size + 1, MPI_BYTE), size);
    CHECK_BYTES(read_data, image, size);
}

/* Each round overwrites data that the readers may have cached, and extends the file. */
TEST(sync_barrier_sync, MULTIPLE_RANKS)
{
    MPI_File file = open_file("data", CREATE);
    for (int round = 0; round < ARRAY_LENGTH(basic_routines); round++) {
        int part_size = 3000 + 1111 * round, local_offset = (rank + round) % rank_count * part_size;
        uint8_t *image = make_pattern((size_t)part_size * rank_count, round);
        set_context("%s", basic_routines[round].name);
        transfer_data(&basic_routines[round], WRITE, file, local_offset, image + local_offset, part_size,
                      MPI_BYTE);
        REQUIRE_OK(MPI_File_sync(file));
        wait_for_all_ranks();
        REQUIRE_OK(MPI_File_sync(file));
        check_contents(file, image, part_size * rank_count);
        wait_for_all_ranks();
    }
    close_file(&file);
}

/* An aggregator on another node reads for this rank, and has stale data in its client cache. */
TEST(collective_reads_see_own_writes, MULTIPLE_RANKS)
{
    enum { SIZE = 4 * KIB };
    uint8_t *read_data = test_alloc(SIZE);
    write_posix_file("data", make_pattern((size_t)SIZE * rank_count, 99), (size_t)SIZE * rank_count);
    MPI_File file = open_with_hints("data", "romio_cb_read=enable");
    for (int writer = 0; writer < rank_count; writer++)
        EACH (routine, basic_routines) {
            uint8_t *write_data =
                make_pattern(SIZE, writer * ARRAY_LENGTH(basic_routines) + (routine - basic_routines));
            MPI_Offset local_offset = (MPI_Offset)SIZE * rank;
            set_context("rank %d writes, then %s", writer, routine->name);
            transfer_data(&basic_routines[1], READ, file, local_offset, read_data, SIZE, MPI_BYTE);
            if (rank == writer)
                transfer_data(access_routines, WRITE, file, local_offset, write_data, SIZE, MPI_BYTE);
            CHECK_EQ(transfer_data(routine, READ, file, local_offset, read_data, SIZE, MPI_BYTE), SIZE);
            if (rank == writer)
                CHECK_BYTES(read_data, write_data, SIZE);
        }
    close_file(&file);
}

/* The blocks are adjacent, or too far apart to be merged. */
TEST(a_collective_write_needs_no_sync, MULTIPLE_RANKS)
{
    enum { BLOCK_SIZE = 256 };
    static const MPI_Offset strides[] = {BLOCK_SIZE, 20 * MIB};
    uint8_t *read_data = test_alloc(BLOCK_SIZE);
    MPI_File file = open_file("data", CREATE);
    EACH (stride, strides)
        for (int round = 0, peer = (rank + rank_count / 2) % rank_count; round < 5; round++) {
            set_context("stride %lld, round %d", (long long)*stride, round);
            transfer_data(find_routine("write_at_all"), WRITE, file, rank * *stride,
                          make_pattern(BLOCK_SIZE, rank + round), BLOCK_SIZE, MPI_BYTE);
            transfer_data(access_routines, READ, file, peer * *stride, read_data, BLOCK_SIZE, MPI_BYTE);
            CHECK_BYTES(read_data, make_pattern(BLOCK_SIZE, peer + round), BLOCK_SIZE);
            wait_for_all_ranks();
        }
    close_file(&file);
}

TEST(immediate_on_a_single_node, SINGLE_NODE)
{
    const int part_sizes[] = {100, 5000, get_large_size()};
    MPI_File file = open_file("data", CREATE),
             second = open_on_comm(MPI_COMM_SELF, "data", MPI_MODE_RDWR, MPI_INFO_NULL);
    EACH (part_size, part_sizes)
        EACH (routine, basic_routines) {
            int size = *part_size * rank_count, local_offset = *part_size * rank;
            uint8_t *image = make_pattern(size, routine - basic_routines);
            set_context("%s of %d", routine->name, *part_size);
            transfer_data(routine, WRITE, file, local_offset, image + local_offset, *part_size, MPI_BYTE);
            wait_for_all_ranks();
            check_contents(file, image, size);
            check_contents(second, image, size);
            CHECK_FILE("data", image, size);
            free_test_allocations();
        }
    close_file(&second);
    close_file(&file);
}

TEST(posix_writes_are_visible_to_an_active_reader, SINGLE_NODE)
{
    const char *name = format_string("data%d", rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    int fd = open(name, O_WRONLY);
    for (int i = 0, read_data; i < 5000; i++) {
        /* Appends and overwrites alternate. */
        off_t offset = (off_t)(i % 2 ? i : i / 3) * 16;
        REQUIRE(pwrite(fd, &i, sizeof i, offset) == sizeof i);
        CHECK_EQ(transfer_data(access_routines, READ, file, offset, &read_data, 1, MPI_INT),
                 sizeof read_data);
        CHECK_EQ(read_data, i);
    }
    close(fd);
    close_file(&file);
}

static int64_t get_mtime(const char *name)
{
    struct stat stat_buffer;
    REQUIRE(stat(name, &stat_buffer) == 0);
    return stat_buffer.st_mtim.tv_sec * 1000000000 + stat_buffer.st_mtim.tv_nsec;
}

TEST(each_overwrite_updates_the_modification_time, SINGLE_NODE)
{
    const char *name = format_string("data%d", rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, make_pattern(MIB, 1), MIB, MPI_BYTE);
    for (int i = 0; i < 100; i++)
        transfer_data(access_routines, WRITE, file, 0, &i, 1, MPI_INT);
    int64_t initial_mtime = get_mtime(name);
    usleep(30000); /* several ticks of the kernel's clock */
    transfer_data(access_routines, WRITE, file, 0, &rank, 1, MPI_INT);
    CHECK(get_mtime(name) > initial_mtime, "st_mtim was not updated by the overwrite");
    close_file(&file);
}

/* Rank 0's node caches the size just before the last rank's node extends the file. */
TEST(reopen_sees_appends_from_another_node, MULTIPLE_RANKS)
{
    enum { APPEND_SIZE = 100 };
    uint8_t *image = make_pattern(3 * APPEND_SIZE, 1), *read_data = test_alloc(3 * APPEND_SIZE);
    write_posix_file("data", image, APPEND_SIZE);
    for (int size = 2 * APPEND_SIZE; size <= 3 * APPEND_SIZE; size += APPEND_SIZE) {
        bool appending = size == 2 * APPEND_SIZE;
        MPI_File file = open_file("data", MPI_MODE_RDWR);
        CHECK_EQ(get_file_size(file), size - APPEND_SIZE);
        wait_for_all_ranks();
        transfer_data(access_routines, WRITE, file, size - APPEND_SIZE, image + size - APPEND_SIZE,
                      rank == rank_count - 1 ? APPEND_SIZE : 0, MPI_BYTE);
        close_file(&file);
        file = open_file("data", MPI_MODE_RDONLY | (appending ? MPI_MODE_APPEND : 0));
        CHECK_EQ(get_position(file), appending ? size : 0);
        CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, size, MPI_BYTE), size);
        CHECK_BYTES(read_data, image, size);
        close_file(&file);
    }
}
