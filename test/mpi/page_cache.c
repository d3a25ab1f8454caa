/* Sluice's code path depends on whether a file's pages are huge, small or uncached. The results must not. */
#include "test/support/test.h"

#include <fcntl.h>
#include <unistd.h>

enum { PAGE_BYTES = 4 * KIB, HUGE_PAGE_BYTES = 2 * MIB, SIZE = 7 * HUGE_PAGE_BYTES };

struct access_pattern {
    int call_bytes, block;
};

/* With `mix_posix_writers`, odd ranks bypass Sluice and call pwrite. */
static void check_file_growth(const struct access_pattern *access_pattern,
                              const struct access_routine *routine, bool mix_posix_writers)
{
    int size = SIZE / rank_count / access_pattern->call_bytes * access_pattern->call_bytes;
    struct strided_view view = make_interleaved_view(rank, access_pattern->block, 0);
    uint8_t *image = make_pattern((size_t)size * rank_count, 1),
            *write_data = gather_from_view(view, image, size), *read_data = test_alloc(size);
    const char *name = make_filename();
    set_context("%s, calls of %d, blocks of %d, POSIX writers %d", routine->name, access_pattern->call_bytes,
                access_pattern->block, mix_posix_writers);
    MPI_File file = open_file(name, CREATE | MPI_MODE_DELETE_ON_CLOSE);
    set_strided_view(file, view);
    int fd = mix_posix_writers && rank % 2 ? open(name, O_WRONLY) : -1;
    for (int offset = 0; fd >= 0 && offset < size; offset += access_pattern->block)
        REQUIRE(pwrite(fd, write_data + offset, access_pattern->block,
                       (off_t)get_file_offset(view, offset)) == access_pattern->block);
    for (int offset = 0; fd < 0 && offset < size; offset += access_pattern->call_bytes) {
        transfer_data(routine, WRITE, file, offset, write_data + offset, access_pattern->call_bytes,
                      MPI_BYTE);
        if (rank_count == 1)
            CHECK_EQ(get_file_size(file), offset + access_pattern->call_bytes);
    }
    if (fd >= 0)
        close(fd);
    wait_for_all_ranks();
    CHECK_FILE(name, image, (size_t)size * rank_count);
    for (int offset = 0; offset < size; offset += access_pattern->call_bytes)
        transfer_data(routine, READ, file, offset, read_data + offset, access_pattern->call_bytes, MPI_BYTE);
    CHECK_BYTES(read_data, write_data, size);
    close_file(&file);
    free_test_allocations();
}

TEST(a_file_grows_over_many_huge_pages, SINGLE_NODE | DEFAULT_BUFFERS)
{
    static const struct access_pattern cases[] = {
        {3000, 3000}, {50000, 50000}, {60000, 1000}, {3 * MIB / 2, 12 * KIB}};
    EACH (access_pattern, cases) {
        check_file_growth(access_pattern, find_routine("write_at"), false);
        check_file_growth(access_pattern, find_routine("write_at"), true);
        check_file_growth(access_pattern, find_routine("write_at_all"), false);
    }
}

TEST(sparse_writes_allocate_little_space, SINGLE_NODE)
{
    enum { SPARSE_END = 64 * HUGE_PAGE_BYTES };
    const char *name = format_string("data%d", rank);
    uint8_t *write_data = make_pattern(SIZE, 1);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    for (int offset = 0; offset < SIZE; offset += MIB)
        transfer_data(access_routines, WRITE, file, offset, write_data + offset, MIB, MPI_BYTE);
    for (int offset = SIZE + 32 * PAGE_BYTES; offset < SPARSE_END; offset += HUGE_PAGE_BYTES)
        transfer_data(access_routines, WRITE, file, offset, write_data, 16 * PAGE_BYTES, MPI_BYTE);
    set_strided_view(file, (struct strided_view){SPARSE_END, 16 * PAGE_BYTES, HUGE_PAGE_BYTES});
    transfer_data(access_routines, WRITE, file, 0, write_data, 2 * HUGE_PAGE_BYTES, MPI_BYTE);
    REQUIRE_OK(MPI_File_close(&file));
    CHECK(get_allocated_bytes(name) < 2LL * SIZE, "%lld bytes are allocated, expected less than 2 * SIZE",
          get_allocated_bytes(name));
}

TEST(reading_a_sparse_file_allocates_nothing, SINGLE_NODE)
{
    uint8_t *read_data = make_filled(SIZE, UNTOUCHED);
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_size(file, SIZE));
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, SIZE, MPI_BYTE), SIZE);
    CHECK_BYTES(read_data, test_alloc(SIZE), SIZE);
    close_file(&file);
    CHECK_EQ(get_allocated_bytes("data"), 0);
}

/* The strides lie on both sides of the limit between a sequential read and the prefetching of each extent. */
TEST(uncached_sparse_reads_return_the_data, SINGLE_NODE)
{
    static const struct strided_view views[] = {
        {5, 8, 10000}, {0, 8, 16 * KIB}, {100, 9000, 30000}, {7, 24, 26000}, {PAGE_BYTES, 100000, 300000}};
    uint8_t *image = make_pattern(SIZE, 1);
    write_posix_file("data", image, SIZE);
    EACH (view, views)
        for (int excess = 0; excess <= 40; excess += 40) { /* blocks past the end of the file */
            set_context("blocks of %d in %d, %d past the end", view->block, view->stride, excess);
            int size = (SIZE - view->start) / view->stride * view->block, count = size + excess * view->block;
            while (excess > 0 && get_file_offset(*view, size) < SIZE)
                size++;
            uint8_t *read_data = make_filled(count, UNTOUCHED);
            evict_page_cache("data");
            MPI_File file = open_file("data", MPI_MODE_RDONLY);
            set_strided_view(file, *view);
            CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, count, MPI_BYTE), size);
            CHECK_BYTES(read_data, gather_from_view(*view, image, size), size);
            close_file(&file);
        }
}

/* Writes one page per call, so that the file has no large folios. */
static void write_small_pages(const char *name, const uint8_t *image, int size)
{
    if (rank == 0) {
        int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
        for (int offset = 0; offset < size; offset += PAGE_BYTES)
            REQUIRE(write(fd, image + offset, PAGE_BYTES) == PAGE_BYTES);
        close(fd);
    }
    wait_for_all_ranks();
}

struct overwrite_case {
    const char *routine, *datarep;
    int gap;
    bool evict_cache, last_rank_is_idle;
};

/*
 * Checks the route unless `expected_route` is null. Returns the number of bytes that all ranks passed to
 * write system calls.
 */
static long long check_overwrite(const struct overwrite_case *test_case, const char *hints,
                                 const char *expected_route)
{
    enum { BLOCK_SIZE = 700 };
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE, test_case->gap);
    int size = SIZE / view.stride * BLOCK_SIZE, writer_count = rank_count - test_case->last_rank_is_idle;
    uint8_t *image = make_pattern(SIZE, 99);
    set_context("%s, %s, gap %d, evict %d, %d writers", test_case->routine, test_case->datarep,
                test_case->gap, test_case->evict_cache, writer_count);
    write_small_pages("data", image, SIZE);
    if (test_case->evict_cache)
        evict_page_cache("data");
    MPI_File file = open_with_hints("data", hints);
    REQUIRE_OK(MPI_File_set_view(file, view.start, MPI_BYTE,
                                 make_resized(make_contiguous(BLOCK_SIZE, MPI_BYTE), view.stride),
                                 test_case->datarep, MPI_INFO_NULL));
    int local_size = rank < writer_count ? size : 0;
    begin_route_capture();
    long long initial_bytes = get_syscall_write_bytes();
    CHECK_EQ(transfer_data(find_routine(test_case->routine), WRITE, file, 0, make_pattern(size, rank),
                           local_size, MPI_BYTE),
             local_size);
    long long syscall_bytes = sum_over_ranks(get_syscall_write_bytes() - initial_bytes);
    const char *log = end_route_capture();
    CHECK(!expected_route || count_routes(log, expected_route) == 1, "expected the route %s", expected_route);
    close_file(&file);
    for (int owner_rank = 0; owner_rank < writer_count; owner_rank++)
        scatter_to_view(make_interleaved_view(owner_rank, BLOCK_SIZE, test_case->gap), image,
                        make_pattern(size, owner_rank), size);
    CHECK_FILE("data", image, SIZE);
    free_test_allocations();
    return syscall_bytes;
}

TEST(small_pages_are_overwritten, SINGLE_NODE | DEFAULT_BUFFERS)
{
    static const struct overwrite_case cases[] = {
        {"write_all", "native", 0, false, false},       {"write_at_all", "native", 5, true, false},
        {"write_all_begin", "native", 5, false, false}, {"write_all", "external32", 0, true, false},
        {"write_all_begin", "native", 0, true, true},   {"write_at_all", "native", 2000, false, true},
    };
    EACH (test_case, cases)
        check_overwrite(test_case, "", nullptr);
}

TEST(overwrite_of_small_pages_is_aggregated, SINGLE_NODE | MULTIPLE_RANKS | DEFAULT_BUFFERS | DEFAULT_DISK)
{
    static const struct overwrite_case cases[] = {{"write_all", "native", 0, false, false},
                                                  {"write_all_begin", "native", 0, true, false}};
    EACH (test_case, cases) {
        CHECK(check_overwrite(test_case, "", "two_phase") > SIZE / 2, "the write was not aggregated");
        CHECK(check_overwrite(test_case, "romio_cb_write=disable", "independent") < SIZE / 2,
              "the write was aggregated despite romio_cb_write=disable");
    }
}

TEST(a_large_write_that_fails_on_one_rank_has_an_exact_size, SINGLE_NODE | MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    int size = SIZE / rank_count;
    MPI_Status status;
    struct strided_view view = make_interleaved_view(rank, 500, 0);
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, view);
    begin_stderr_capture();
    int code = MPI_File_write_at_all(file, rank < rank_count - 1 ? 0 : -1, make_pattern(size, rank), size,
                                     MPI_BYTE, &status);
    const char *captured = end_stderr_capture();
    CHECK_CLASS(code, MPI_ERR_ARG);
    MPI_Count bytes_written = get_status_bytes(&status);
    MPI_Offset size_after_write = get_file_size(file);
    long long end = bytes_written > 0 ? (long long)get_file_offset(view, bytes_written - 1) + 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &end, 1, MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
    CHECK_EQ(size_after_write, end);
    CHECK_EQ(count_matching_lines(captured, "offset -1"), 1);
    close_file(&file);
}

TEST(reads_into_any_offset_of_a_page, SINGLE_NODE)
{
    static const int lengths[] = {2 * KIB, 70000, MIB};
    uint8_t *image = make_pattern(MIB, 1), *buffer = test_alloc(MIB + 2 * PAGE_BYTES);
    uint8_t *page = buffer + PAGE_BYTES - (uintptr_t)buffer % PAGE_BYTES;
    write_small_pages("data", image, MIB);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    EACH (length, lengths)
        for (int page_offset = 0; page_offset <= 40; page_offset += 8) {
            int expected_bytes = *length < MIB ? *length : MIB - PAGE_BYTES;
            memset(page, UNTOUCHED, MIB + PAGE_BYTES);
            CHECK_EQ(
                transfer_data(access_routines, READ, file, PAGE_BYTES, page + page_offset, *length, MPI_BYTE),
                expected_bytes);
            CHECK_BYTES(page + page_offset, image + PAGE_BYTES, expected_bytes);
            CHECK_EQ(page[page_offset + expected_bytes], UNTOUCHED);
        }
    close_file(&file);
}

/*
 * Small-write aggregation gets short and long payloads, and adjacent and separated extents, in random order.
 */
TEST(small_collective_appends_with_varying_patterns, NO_REQUIREMENTS)
{
    enum { CALL_COUNT = 60 };
    static const struct access_pattern access_patterns[] = {
        {100, 100}, {8000, 8000}, {16300, 100}, {16400, 100}, {40000, 400}};
    uint8_t *image = test_alloc((size_t)CALL_COUNT * 4 * 40000 * rank_count);
    int start = 0, end = 0;
    MPI_File file = open_file("data", CREATE);
    for (int i = 0; i < CALL_COUNT; i++, start = end) {
        const struct access_pattern *access_pattern =
            &access_patterns[hash64(i) % ARRAY_LENGTH(access_patterns)];
        int gap = hash64(i + CALL_COUNT) % 8 == 0 && access_pattern->call_bytes == access_pattern->block
                      ? 3 * access_pattern->block
                      : 0;
        for (int owner_rank = 0; owner_rank < rank_count; owner_rank++) {
            struct strided_view view = make_interleaved_view(owner_rank, access_pattern->block, gap);
            view.start += start;
            scatter_to_view(view, image,
                            make_pattern(access_pattern->call_bytes, i * rank_count + owner_rank),
                            access_pattern->call_bytes);
            end = (int)get_file_offset(view, access_pattern->call_bytes - 1) + 1;
        }
        struct strided_view local_view = make_interleaved_view(rank, access_pattern->block, gap);
        local_view.start += start;
        set_strided_view(file, local_view);
        transfer_data(find_routine("write_all"), WRITE, file, 0,
                      make_pattern(access_pattern->call_bytes, i * rank_count + rank),
                      access_pattern->call_bytes, MPI_BYTE);
    }
    close_file(&file);
    CHECK_FILE("data", image, end);
}
