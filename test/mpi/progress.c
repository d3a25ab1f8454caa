/* A nonblocking call depends on no other rank's progress, and polling it is cheap. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TIMEOUT_MILLISECONDS = 30'000 };

/* Makes no MPI call. */
static void wait_for_file(const char *name)
{
    int elapsed_milliseconds = 0;
    for (; access(name, F_OK) != 0 && elapsed_milliseconds < TIMEOUT_MILLISECONDS; elapsed_milliseconds++)
        usleep(1000);
    CHECK(elapsed_milliseconds < TIMEOUT_MILLISECONDS, "%s was not created", name);
}

static void complete_while_one_rank_computes(struct access *access, int computing_rank)
{
    const char *marker = make_filename();
    REQUIRE_OK(start_access(access));
    for (int peer = 0; rank == computing_rank && peer < rank_count; peer++)
        if (peer != rank)
            wait_for_file(format_string("%s.%d", marker, peer));
    REQUIRE_OK(finish_access(access));
    CHECK_EQ(get_status_bytes(&access->status), access->count);
    close(creat(format_string("%s.%d", marker, rank), 0600));
}

TEST(a_nonblocking_collective_completes_while_a_rank_is_outside_mpi, MULTIPLE_RANKS)
{
    enum { SIZE = 64 * KIB };
    struct strided_view view = make_interleaved_view(rank, 128, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1),
            *expected = gather_from_view(view, image, SIZE);
    for (int computing_rank = 0; computing_rank < rank_count; computing_rank++) {
        uint8_t *actual = test_alloc(SIZE);
        const char *name = make_filename();
        MPI_File file = open_file(name, CREATE);
        set_strided_view(file, view);
        struct access access = {
            find_routine("iwrite_at_all"), WRITE, file, 0, expected, SIZE, MPI_BYTE, MPI_REQUEST_NULL, {}};
        complete_while_one_rank_computes(&access, computing_rank);
        access.direction = READ;
        access.buffer = actual;
        complete_while_one_rank_computes(&access, computing_rank);
        CHECK_BYTES(actual, expected, SIZE);
        close_file(&file);
        CHECK_FILE(name, image, (size_t)SIZE * rank_count);
    }
}

/* The other ranks' receive queues fill up while they compute; rank 0 then computes while they drain them. */
TEST(a_backlog_of_nonblocking_collectives_blocks_no_rank, MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    enum { CALL_COUNT = 140, CALL_BYTES = 2 * KIB, SIZE = CALL_COUNT * CALL_BYTES };
    struct strided_view view = make_interleaved_view(rank, 128, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1), *data = gather_from_view(view, image, SIZE);
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, view);
    if (rank > 0)
        wait_for_file("done.0");
    for (int offset = 0; offset < SIZE; offset += CALL_BYTES)
        transfer_data(find_routine("iwrite_at_all"), WRITE, file, offset, data + offset, CALL_BYTES,
                      MPI_BYTE);
    close(creat(format_string("done.%d", rank), 0600));
    for (int peer = 1; rank == 0 && peer < rank_count; peer++)
        wait_for_file(format_string("done.%d", peer));
    close_file(&file);
    CHECK_FILE("data", image, (size_t)SIZE * rank_count);
}

static bool ends_with_byte(const char *name, off_t end, uint8_t expected)
{
    uint8_t actual = 0;
    int fd = open(name, O_RDONLY);
    bool is_present = pread(fd, &actual, 1, end - 1) == 1 && actual == expected;
    close(fd);
    return is_present;
}

TEST(contiguous_collective_writes_advance_outside_mpi, NO_REQUIREMENTS)
{
    enum { SIZE = 2 * MIB };
    static const char *const routine_names[] = {"iwrite_at_all", "write_at_all_begin"};
    uint8_t *data = make_filled(SIZE, 'x');
    EACH (routine, routine_names) {
        const char *name = make_filename();
        MPI_File file = open_with_hints(name, "romio_cb_write=automatic");
        struct access access = {
            find_routine(*routine), WRITE, file, (MPI_Offset)rank * SIZE, data, SIZE, MPI_BYTE,
            MPI_REQUEST_NULL,       {}};
        REQUIRE_OK(start_access(&access));
        int elapsed_milliseconds = 0;
        for (;
             !ends_with_byte(name, access.offset + SIZE, 'x') && elapsed_milliseconds < TIMEOUT_MILLISECONDS;
             elapsed_milliseconds += 5)
            usleep(5000);
        CHECK(elapsed_milliseconds < TIMEOUT_MILLISECONDS, "%s wrote nothing outside MPI", *routine);
        REQUIRE_OK(finish_access(&access));
        close_file(&file);
    }
}

/*
 * The ranks aggregate in MPI_Wait only if no rank's worker has finished by then. That is certain enough to
 * check only if `is_slow`, where the worker makes one request per extent. Returns the number of write system
 * calls.
 */
static long long transfer_and_check_routes(enum direction direction, MPI_File file, uint8_t *data, int size,
                                           bool is_slow)
{
    begin_route_capture();
    wait_for_all_ranks();
    long long call_count = -count_write_syscalls();
    CHECK_EQ(transfer_data(find_routine("iwrite_all"), direction, file, 0, data, size, MPI_BYTE), size);
    call_count += count_write_syscalls();
    const char *log = end_route_capture();
    CHECK_EQ(count_routes(log, "worker"), 1);
    if (is_slow)
        CHECK_EQ(count_routes(log, "two_phase"), 1);
    return call_count;
}

/* With independent I/O, each rank would make one system call per extent. */
TEST(ranks_that_wait_concurrently_aggregate, MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    enum { EXTENT_LENGTH = 8, EXTENT_COUNT = MIB, SIZE = EXTENT_LENGTH * EXTENT_COUNT };
    struct strided_view view = make_interleaved_view(rank, EXTENT_LENGTH, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1), *data = gather_from_view(view, image, SIZE);
    MPI_File file = open_with_hints("data", "romio_cb_write=enable romio_cb_read=enable");
    if (strcmp(get_hint(file, "sluice_fcoll"), "individual") == 0) {
        close_file(&file);
        skip_test("fcoll individual does not aggregate nonblocking calls");
        return;
    }
    if (strcmp(get_hint(file, "sluice_fcoll"), "dynamic") == 0 && !(test_config.features & SINGLE_NODE)) {
        close_file(&file);
        skip_test("fcoll dynamic does not merge the extents of different nodes");
        return;
    }
    set_strided_view(file, view);
    bool is_mapped = strcmp(get_hint(file, "sluice_fbtl"), "mmap") == 0;
    const char *read_sieving = getenv("OMPI_MCA_fbtl_posix_read_datasieving");
    bool sieves_reads = !read_sieving || strcmp(read_sieving, "false") != 0;
    long long call_count = transfer_and_check_routes(WRITE, file, data, SIZE, !is_mapped);
    CHECK(call_count < EXTENT_COUNT / 2, "%lld system calls for %d extents", call_count, EXTENT_COUNT);
    uint8_t *read_data = make_filled(SIZE, UNTOUCHED);
    synchronize_writes(file, MPI_COMM_WORLD);
    transfer_and_check_routes(READ, file, read_data, SIZE, !is_mapped && !sieves_reads);
    CHECK_BYTES(read_data, data, SIZE);
    close_file(&file);
    CHECK_FILE("data", image, (size_t)SIZE * rank_count);
}

static long count_voluntary_switches()
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

TEST(test_does_not_sleep, SINGLE_NODE | DEFAULT_BUFFERS)
{
    enum { SIZE = 128 * MIB };
    MPI_Request request;
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data%d", rank),
                                 CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_iwrite(file, test_alloc(SIZE), SIZE, MPI_BYTE, &request));
    long switch_count = -count_voluntary_switches();
    for (int is_done = false; !is_done;)
        REQUIRE_OK(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
    switch_count += count_voluntary_switches();
    CHECK(switch_count < 20, "MPI_Test slept %ld times", switch_count);
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(thousands_of_collective_requests_complete_in_any_order, DEFAULT_BUFFERS)
{
    enum { REQUEST_COUNT = 1000, CALL_BYTES = 64, SIZE = REQUEST_COUNT / 2 * CALL_BYTES };
    struct strided_view view = make_interleaved_view(rank, CALL_BYTES / 2, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1), *data = gather_from_view(view, image, SIZE);
    MPI_File files[] = {open_file("even", CREATE), open_file("odd", CREATE)};
    MPI_Request *requests = test_alloc(REQUEST_COUNT * sizeof(MPI_Request));
    EACH (file, files)
        set_strided_view(*file, view);
    for (int i = 0; i < REQUEST_COUNT; i++)
        REQUIRE_OK(MPI_File_iwrite_all(files[i % 2], data + (size_t)i / 2 * CALL_BYTES, CALL_BYTES, MPI_BYTE,
                                       &requests[rank % 2 ? REQUEST_COUNT - 1 - i : i]));
    REQUIRE_OK(MPI_Waitall(REQUEST_COUNT, requests, MPI_STATUSES_IGNORE));
    EACH (file, files)
        close_file(file);
    CHECK_FILE("even", image, (size_t)SIZE * rank_count);
    CHECK_FILE("odd", image, (size_t)SIZE * rank_count);
}

static MPI_Request earlier_request;

static int wait_and_convert(void *user_buffer, MPI_Datatype, int count, void *file_buffer,
                            MPI_Offset position, void *)
{
    memcpy(file_buffer, (char *)user_buffer + position, count);
    return MPI_Wait(&earlier_request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

static int get_byte_extent(MPI_Datatype, MPI_Aint *extent, void *)
{
    *extent = 1;
    return MPI_SUCCESS;
}

TEST(a_conversion_function_may_wait_for_an_earlier_request, NO_REQUIREMENTS)
{
    enum { SIZE = 4 * MIB, CONVERTED_BYTES = 100 };
    uint8_t *image = make_pattern((size_t)CONVERTED_BYTES * rank_count, 1), *data = test_alloc(SIZE);
    REQUIRE_OK(
        MPI_Register_datarep("waiting", MPI_CONVERSION_FN_NULL, wait_and_convert, get_byte_extent, nullptr));
    MPI_File other = open_on_comm(MPI_COMM_SELF, format_string("other%d", rank), CREATE, MPI_INFO_NULL);
    EACH (routine, access_routines) {
        const char *name = make_filename();
        MPI_File file = open_file(name, CREATE);
        REQUIRE_OK(MPI_File_set_view(file, (MPI_Offset)rank * CONVERTED_BYTES, MPI_CHAR, MPI_CHAR, "waiting",
                                     MPI_INFO_NULL));
        REQUIRE_OK(MPI_File_iwrite_at(other, 0, data, SIZE, MPI_BYTE, &earlier_request));
        transfer_data(routine, WRITE, file, 0, image + (size_t)rank * CONVERTED_BYTES, CONVERTED_BYTES,
                      MPI_CHAR);
        CHECK(earlier_request == MPI_REQUEST_NULL, "%s did not convert", routine->name);
        close_file(&file);
        CHECK_FILE(name, image, (size_t)CONVERTED_BYTES * rank_count);
    }
    REQUIRE_OK(MPI_File_close(&other));
}
