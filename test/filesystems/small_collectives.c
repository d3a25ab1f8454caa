/* Small collective calls send few requests to a remote file system. */
#include "test/filesystems/fixture.h"

enum { BLOCK_SIZE = 16, BLOCK_COUNT = 20, SIZE = BLOCK_SIZE * BLOCK_COUNT };

static MPI_File open_remote(struct mock **mock)
{
    *mock = mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, 0));
    return file;
}

TEST(write_is_one_request_in_total, MULTIPLE_RANKS)
{
    const uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1);
    EACH (routine, access_routines) {
        /* A nonblocking call must not wait for other ranks, so it does not aggregate. */
        if (!routine->collective || routine->synchronism == NONBLOCKING)
            continue;
        struct mock *mock;
        set_context("%s", routine->name);
        MPI_File file = open_remote(&mock);
        uint8_t *data = gather_from_view(make_interleaved_view(rank, BLOCK_SIZE, 0), image, SIZE);
        begin_route_capture();
        CHECK_EQ(transfer_data(routine, WRITE, file, 0, data, SIZE, MPI_BYTE), SIZE);
        CHECK_EQ(count_routes(end_route_capture(), "small_write_tree"), 1);
        close_file(&file);
        CHECK_EQ(sum_over_ranks(mock->request_count), 1);
        CHECK_FILE(MOCK_FILE, image, (size_t)SIZE * rank_count);
    }
}

TEST(read_is_one_request_for_each_rank, MULTIPLE_RANKS)
{
    struct mock *mock;
    uint8_t *data = make_pattern(SIZE, rank), *read_data = make_filled(SIZE, UNTOUCHED);
    MPI_File file = open_remote(&mock);
    REQUIRE_OK(MPI_File_write_at_all(file, 0, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    mock->request_count = 0;
    begin_route_capture();
    REQUIRE_OK(MPI_File_read_at_all(file, 0, read_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQ(count_routes(end_route_capture(), "independent"), 1);
    CHECK_EQ(mock->request_count, 1);
    CHECK_BYTES(read_data, data, SIZE);
    close_file(&file);
}

TEST(columns_of_all_ranks_are_sieved_once, MULTIPLE_RANKS)
{
    enum { ROW_BYTES = 16 * KIB, ROW_COUNT = 256, FILE_BYTES = ROW_BYTES * ROW_COUNT };
    struct mock *mock = mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
    struct strided_view view = {rank * 100, 8, ROW_BYTES};
    uint8_t *image = make_pattern(FILE_BYTES, 1), *column = make_filled(8L * ROW_COUNT, UNTOUCHED);
    write_posix_file(MOCK_FILE, image, FILE_BYTES);
    MPI_File file = open_file(MOCK_FILE, MPI_MODE_RDONLY);
    set_strided_view(file, view);
    mock->request_count = 0;
    REQUIRE_OK(MPI_File_read_all(file, column, 8 * ROW_COUNT, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_BYTES(column, gather_from_view(view, image, 8L * ROW_COUNT), 8L * ROW_COUNT);
    long long bytes_read = 0;
    for (int i = 0; i < mock->request_count; i++)
        bytes_read += mock->requests[i].length;
    CHECK(sum_over_ranks(bytes_read) <= FILE_BYTES, "the ranks together read more than the file");
    CHECK_EQ(sum_over_ranks(mock->request_count), FILE_BYTES / MIB);
}
