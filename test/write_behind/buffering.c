/* What the buffer holds, and what a process sees of it. */
#include "test/model/rng.h"
#include "test/support/test.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static MPI_File open_private_file(int mode, const char *hints)
{
    return open_on_comm_with_hints(MPI_COMM_SELF, format_string("data%d", rank), mode, hints);
}

static long long get_stored_size()
{
    struct stat info;
    REQUIRE(stat(format_string("data%d", rank), &info) == 0);
    return info.st_size;
}

static void write_bytes(MPI_File file, MPI_Offset offset, const void *bytes, int count)
{
    CHECK_EQ(transfer_data(access_routines, WRITE, file, offset, (void *)bytes, count, MPI_BYTE), count);
}

static void check_contents(MPI_File file, MPI_Offset offset, const void *expected, int count)
{
    uint8_t *actual = make_filled(count, UNTOUCHED);
    CHECK_EQ(transfer_data(access_routines, READ, file, offset, actual, count, MPI_BYTE), count);
    CHECK_BYTES(actual, expected, count);
}

TEST(sizes_and_reads_count_buffered_writes, WRITE_BEHIND)
{
    MPI_File file = open_private_file(CREATE, "");
    MPI_File aliases[] = {open_private_file(MPI_MODE_RDONLY, ""),
                          open_private_file(MPI_MODE_RDWR, "sluice_write_behind=false")};
    write_bytes(file, 100, "abc", 3);
    CHECK_EQ(get_file_size(file), 103);
    REQUIRE_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQ(get_position(file), 103);
    CHECK_EQ(get_stored_size(), 0);
    check_contents(file, 0, test_alloc(10), 10); /* a hole below the buffered data */
    EACH (alias, aliases) {
        MPI_Offset size = get_file_size(file);
        write_bytes(file, size, "de", 2);
        check_contents(*alias, size, "de", 2);
        write_bytes(file, size + 2, "f", 1);
        CHECK_EQ(get_file_size(*alias), size + 3);
    }
    write_bytes(file, 0, "old", 3);
    write_bytes(aliases[1], 0, "new", 3);
    check_contents(file, 0, "new", 3);
    EACH (alias, aliases)
        close_file(alias);
    close_file(&file);
}

TEST(exempt_atomic_and_large_writes_skip_the_buffer, WRITE_BEHIND)
{
    MPI_File file = open_private_file(CREATE, "sluice_write_behind=false");
    CHECK_STRING(get_hint(file, "sluice_write_behind"), "false");
    write_bytes(file, 0, "a", 1);
    CHECK_EQ(get_stored_size(), 1);
    close_file(&file);

    file = open_private_file(CREATE, "");
    uint8_t *large = make_pattern(MIB, 1);
    write_bytes(file, 10, "overwritten", 11);
    write_bytes(file, 0, large, MIB);
    CHECK_EQ(get_stored_size(), MIB);
    write_bytes(file, 20, memset(large + 20, 0, 5), 5);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    write_bytes(file, MIB, "b", 1);
    CHECK_EQ(get_stored_size(), MIB + 1);
    check_contents(file, 0, large, MIB);
    close_file(&file);
}

TEST(one_rank_exempts_the_file_for_all, MULTIPLE_RANKS | WRITE_BEHIND)
{
    MPI_File file;
    MPI_Info info = make_info(rank == 1 ? "sluice_write_behind=false" : "");
    REQUIRE_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE, info, &file));
    MPI_Info_free(&info);
    CHECK_STRING(get_hint(file, "sluice_write_behind"), "false");
    close_file(&file);
}

/* The writes overlap, leave holes, and alternate between files. */
TEST(the_latest_write_is_stored, WRITE_BEHIND)
{
    enum { FILE_COUNT = 3, REGION_SIZE = 6000 };
    for (int seed = 0; seed < 12; seed++) {
        size_t size = (size_t)REGION_SIZE * rank_count;
        MPI_File files[FILE_COUNT];
        uint8_t *images[FILE_COUNT];
        set_context("seed %d", seed);
        seed_rng(seed);
        for (int i = 0; i < FILE_COUNT; i++) {
            write_posix_file(format_string("data%d", i), images[i] = make_pattern(size, i), size);
            files[i] = open_file(format_string("data%d", i), MPI_MODE_RDWR);
        }
        for (int call = 0, call_count = random_int(1, 400) * rank_count; call < call_count; call++) {
            int index = random_int(0, seed % FILE_COUNT), length = random_int(1, seed % 2 ? 8 : 300);
            int offset = call % rank_count * REGION_SIZE + random_int(0, REGION_SIZE - length);
            memcpy(images[index] + offset, make_pattern(length, call), length);
            if (call % rank_count == rank)
                write_bytes(files[index], offset, images[index] + offset, length);
        }
        for (int i = 0; i < FILE_COUNT; i++) {
            close_file(&files[i]);
            CHECK_FILE(format_string("data%d", i), images[i], size);
        }
        free_test_allocations();
    }
}

/* With staging, there are more files than logs. */
TEST(many_files_share_the_buffer, WRITE_BEHIND)
{
    enum { RECORD_COUNT = 20, RECORD_SIZE = 50 };
    MPI_File files[20];
    uint8_t *data = make_pattern((size_t)RECORD_COUNT * RECORD_SIZE, 1);
    EACH (file, files)
        *file = open_on_comm(MPI_COMM_SELF, format_string("data%d-%d", rank, (int)(file - files)), CREATE,
                             MPI_INFO_NULL);
    for (MPI_Offset i = RECORD_COUNT - 1; i >= 0; i--)
        EACH (file, files)
            write_bytes(*file, i * RECORD_SIZE, data + i * RECORD_SIZE, RECORD_SIZE);
    EACH (file, files) {
        check_contents(*file, 0, data, RECORD_COUNT * RECORD_SIZE);
        close_file(file);
    }
}

/* HDF5 opens the file on a duplicate, and the program then makes a collective call on the original. */
TEST(interleaved_writes_merge_at_a_barrier, MULTIPLE_RANKS | WRITE_BEHIND | DEFAULT_BUFFERS)
{
    enum { BLOCK_COUNT = 2000, BLOCK_SIZE = 100 };
    size_t size = (size_t)BLOCK_COUNT * BLOCK_SIZE * rank_count;
    uint8_t *image = make_pattern(size, 1);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_File files[] = {open_on_comm(comm, "a", CREATE, MPI_INFO_NULL),
                        open_on_comm(comm, "b", CREATE, MPI_INFO_NULL)};
    begin_route_capture();
    for (MPI_Offset i = rank; i < (MPI_Offset)BLOCK_COUNT * rank_count; i += rank_count)
        EACH (file, files)
            write_bytes(*file, i * BLOCK_SIZE, image + i * BLOCK_SIZE, BLOCK_SIZE);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(count_routes(end_route_capture(), "two_phase"), 2);
    EACH (file, files) {
        check_contents(*file, 0, image, (int)size);
        close_file(file);
    }
    MPI_Comm_free(&comm);
}

/* The ranks have data in different subsets of the files, some of which are closed between the flushes. */
TEST(each_of_many_files_is_flushed_collectively, MULTIPLE_RANKS | WRITE_BEHIND | DEFAULT_BUFFERS)
{
    enum { FILE_COUNT = 12, BLOCK_COUNT = 40, BLOCK_SIZE = 10 };
    int size = BLOCK_COUNT * BLOCK_SIZE * rank_count;
    MPI_Comm comm; /* earlier tests may have made MPI_COMM_WORLD skip collective flushes */
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_File files[FILE_COUNT];
    for (int i = 0; i < FILE_COUNT; i++)
        files[i] = open_on_comm(comm, format_string("data%d", i), CREATE, MPI_INFO_NULL);
    for (int open_count = FILE_COUNT; open_count > 0; open_count -= FILE_COUNT / 2) {
        uint8_t *images[FILE_COUNT];
        for (int i = 0; i < open_count; i++)
            images[i] = make_pattern(size, open_count * FILE_COUNT + i);
        begin_route_capture();
        /* Rank 0 has no data in the odd files: rank 1 writes its blocks. Pairs of blocks are swapped, so that
         * no writes merge. */
        for (int block = 0; block < BLOCK_COUNT * rank_count; block++)
            for (int i = 0; i < open_count; i++)
                if (rank == (block % rank_count ? block % rank_count : i % 2)) {
                    MPI_Offset offset = (MPI_Offset)(block ^ 1) * BLOCK_SIZE;
                    write_bytes(files[i], offset, images[i] + offset, BLOCK_SIZE);
                }
        MPI_Barrier(comm);
        const char *routes = end_route_capture();
        CHECK_EQ(count_routes(routes, "two_phase") + count_routes(routes, "independent"), open_count);
        for (int i = 0; i < open_count; i++)
            check_contents(files[i], 0, images[i], size);
        for (int i = open_count - FILE_COUNT / 2; i < open_count; i++)
            close_file(&files[i]);
    }
    MPI_Comm_free(&comm);
}

/* How much of a full buffer is aggregated depends on timing, and the data must not. Rank 0 also fills its own
 * while the others are outside MPI. */
TEST(full_buffers_are_written_with_and_without_the_other_ranks, MULTIPLE_RANKS | WRITE_BEHIND)
{
    enum { BLOCK_COUNT = 1500, BLOCK_SIZE = 20 };
    size_t size = (size_t)BLOCK_COUNT * BLOCK_SIZE * rank_count;
    MPI_File file = open_file("data", CREATE);
    for (int round = 0; round < 3; round++) {
        uint8_t *image = make_pattern(size, round);
        while (round == 1 && rank > 0 && access("finished", F_OK) != 0)
            usleep(1000);
        for (MPI_Offset i = rank; i < (MPI_Offset)BLOCK_COUNT * rank_count; i += rank_count)
            write_bytes(file, i * BLOCK_SIZE, image + i * BLOCK_SIZE, BLOCK_SIZE);
        REQUIRE(round != 1 || rank > 0 || mkdir("finished", 0700) == 0 || errno == EEXIST);
        wait_for_all_ranks();
        check_contents(file, 0, image, (int)size);
        wait_for_all_ranks();
    }
    close_file(&file);
}

TEST(memory_stays_within_the_buffer, WRITE_BEHIND | SINGLE_NODE | DEFAULT_BUFFERS)
{
    enum {
        BUFFER_SIZE = 64 * MIB,
        BLOCK_SIZE = 4000,
        BLOCK_COUNT = 2 * BUFFER_SIZE / BLOCK_SIZE,
        SLOT_COUNT = 500
    };
    uint8_t *block = make_pattern(BLOCK_SIZE, 1);
    MPI_File file = open_private_file(CREATE, "");
    long long initial_bytes = get_memory_usage("RssAnon");
    for (int i = 0; rank == 0 && i < BLOCK_COUNT; i++)
        REQUIRE_OK(MPI_File_write_at(file, (MPI_Offset)(i % SLOT_COUNT) * (BLOCK_SIZE + 1), block, BLOCK_SIZE,
                                     MPI_BYTE, MPI_STATUS_IGNORE));
    long long growth = get_memory_usage("RssAnon") - initial_bytes;
    CHECK(growth <= BUFFER_SIZE + MIB, "memory grew by %lld bytes", growth);
    close_file(&file);
    growth = get_memory_usage("RssAnon") - initial_bytes;
    CHECK(growth <= BUFFER_SIZE / 8, "%lld bytes remain after the close", growth);
}

/* Only the last rank's data is beyond the limit, and an aggregator may be the first to fail on it. */
TEST(a_failed_flush_is_reported_to_its_rank, WRITE_BEHIND | DEFAULT_BUFFERS)
{
    enum { BLOCK_COUNT = 100, LIMIT = MIB };
    struct rlimit saved_limit;
    bool should_fail = rank == rank_count - 1;
    MPI_File file = open_file("data", CREATE); /* allocates the shared memory, which the limit also bounds */
    close_file(&file);
    REQUIRE(getrlimit(RLIMIT_FSIZE, &saved_limit) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, saved_limit.rlim_max}) == 0);
    file = open_file("data", CREATE);
    begin_stderr_capture();
    for (MPI_Offset i = 0; i < BLOCK_COUNT; i++)
        write_bytes(file, should_fail ? LIMIT + 2 * i : LIMIT - 1 - (i * rank_count + rank), "x", 1);
    wait_for_all_ranks();
    MPI_Offset size;
    CHECK_CLASS(MPI_File_get_size(file, &size), should_fail ? MPI_ERR_IO : MPI_SUCCESS);
    REQUIRE_OK(MPI_File_get_size(file, &size));
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_IO);
    const char *log = end_stderr_capture();
    CHECK(!should_fail || strstr(log, "RLIMIT_FSIZE"), "the log does not name the cause: %s", log);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &saved_limit) == 0);
    CHECK_EQ(count_bytes("data", 'x'), BLOCK_COUNT * (rank_count - 1));
}
