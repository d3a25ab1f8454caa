/*
 * Sequences of small nonblocking calls, which Sluice may coalesce. Each request must have the same result as
 * without coalescing.
 */
#include "test/support/test.h"

enum { CALL_COUNT = 700, RECORD_SIZE = 100 };

/* Records are assigned to the ranks round-robin, in groups of three. */
static MPI_Offset get_record_offset(int call)
{
    return ((MPI_Offset)call / 3 * rank_count + rank) * 3 * RECORD_SIZE + (MPI_Offset)call % 3 * RECORD_SIZE;
}

static void start_request(enum direction direction, MPI_File file, MPI_Offset offset, uint8_t *data,
                          MPI_Request *request)
{
    if (direction == WRITE)
        REQUIRE_OK(MPI_File_iwrite_at(file, offset, data, RECORD_SIZE, MPI_BYTE, request));
    else
        REQUIRE_OK(MPI_File_iread_at(file, offset, data, RECORD_SIZE, MPI_BYTE, request));
}

/* `image` has the same layout as the file. Up to `queue_depth` requests are pending at a time. */
static void transfer_records(enum direction direction, MPI_File file, uint8_t *image, int call_count,
                             int queue_depth)
{
    MPI_Request requests[CALL_COUNT];
    MPI_Status statuses[CALL_COUNT];
    for (int completed_count = 0; completed_count < call_count; completed_count += queue_depth) {
        int count = call_count - completed_count < queue_depth ? call_count - completed_count : queue_depth;
        for (int i = 0; i < count; i++)
            start_request(direction, file, get_record_offset(completed_count + i),
                          image + get_record_offset(completed_count + i), &requests[i]);
        REQUIRE_OK(MPI_Waitall(count, requests, statuses));
        for (int i = 0; i < count; i++)
            CHECK_EQ(get_status_bytes(&statuses[i]), RECORD_SIZE);
        CHECK(get_file_size(file) >= get_record_offset(completed_count + count - 1) + RECORD_SIZE,
              "the file ends before the last completed record");
    }
}

TEST(any_queue_depth, NO_REQUIREMENTS)
{
    static const int queue_depths[] = {CALL_COUNT, 32, 5, 1, CALL_COUNT};
    enum { RECORD_COUNT = CALL_COUNT / 3 * 3 };
    size_t size = (size_t)RECORD_COUNT * RECORD_SIZE * rank_count;
    EACH (queue_depth, queue_depths) {
        const char *name = make_filename();
        uint8_t *image = make_pattern(size, *queue_depth), *read_data = test_alloc(size);
        MPI_File file = open_file(name, CREATE);
        transfer_records(WRITE, file, image, RECORD_COUNT, *queue_depth);
        transfer_records(READ, file, read_data, RECORD_COUNT, *queue_depth);
        for (int i = 0; i < RECORD_COUNT; i++)
            CHECK_BYTES(read_data + get_record_offset(i), image + get_record_offset(i), RECORD_SIZE);
        close_file(&file);
        CHECK_FILE(name, image, size);
    }
}

TEST(eof_within_coalesced_reads, NO_REQUIREMENTS)
{
    enum { STRIDE = 2 * RECORD_SIZE, LAST_RECORD = CALL_COUNT - 20, SIZE = LAST_RECORD * STRIDE + 7 };
    MPI_Request requests[CALL_COUNT];
    MPI_Status statuses[CALL_COUNT];
    uint8_t *image = make_pattern(SIZE, 1),
            *read_data = make_filled((size_t)CALL_COUNT * RECORD_SIZE, UNTOUCHED);
    uint8_t *untouched = make_filled(RECORD_SIZE, UNTOUCHED);
    write_posix_file("data", image, SIZE);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    for (size_t i = 0; i < CALL_COUNT; i++)
        start_request(READ, file, (MPI_Offset)i * STRIDE, read_data + i * RECORD_SIZE, &requests[i]);
    REQUIRE_OK(MPI_Waitall(CALL_COUNT, requests, statuses));
    for (size_t i = 0; i < CALL_COUNT; i++) {
        size_t expected_bytes = i < LAST_RECORD ? RECORD_SIZE : i == LAST_RECORD ? 7 : 0;
        CHECK_EQ(get_status_bytes(&statuses[i]), expected_bytes);
        CHECK_BYTES(read_data + i * RECORD_SIZE, expected_bytes ? image + i * STRIDE : image, expected_bytes);
        CHECK_BYTES(read_data + i * RECORD_SIZE + expected_bytes, untouched, RECORD_SIZE - expected_bytes);
    }
    close_file(&file);
}

/* Opens a rank-private file, starts CALL_COUNT writes and frees their requests without waiting. */
static MPI_File start_detached_writes(const char *name, uint8_t *image)
{
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    for (size_t i = 0; i < CALL_COUNT; i++) {
        MPI_Request request;
        start_request(WRITE, file, (MPI_Offset)i * RECORD_SIZE, image + i * RECORD_SIZE, &request);
        REQUIRE_OK(MPI_Request_free(&request));
    }
    return file;
}

TEST(later_calls_flush_the_coalesce_queue, NO_REQUIREMENTS)
{
    enum { SIZE = CALL_COUNT * RECORD_SIZE };
    size_t size;
    uint8_t *image = make_pattern(SIZE, rank), *read_data = test_alloc(SIZE);
    MPI_File file = start_detached_writes(format_string("read%d", rank), image);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, SIZE, MPI_BYTE), SIZE);
    CHECK_BYTES(read_data, image, SIZE);
    REQUIRE_OK(MPI_File_close(&file));

    file = start_detached_writes(format_string("truncated%d", rank), image);
    REQUIRE_OK(MPI_File_set_size(file, 1));
    REQUIRE_OK(MPI_File_close(&file));
    read_posix_file(format_string("truncated%d", rank), &size);
    CHECK_EQ(size, 1);

    file = start_detached_writes(format_string("closed%d", rank), image);
    REQUIRE_OK(MPI_File_close(&file));
    read_data = read_posix_file(format_string("closed%d", rank), &size);
    REQUIRE(size == SIZE);
    CHECK_BYTES(read_data, image, SIZE);
}

TEST(seek_end_includes_queued_writes, NO_REQUIREMENTS)
{
    size_t size;
    MPI_Request requests[CALL_COUNT];
    uint8_t *image = make_pattern(CALL_COUNT, 1);
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data%d", rank), CREATE, MPI_INFO_NULL);
    for (int i = 0; i < CALL_COUNT; i++) {
        REQUIRE_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
        REQUIRE_OK(MPI_File_iwrite(file, image + i, 1, MPI_BYTE, &requests[i]));
    }
    REQUIRE_OK(MPI_Waitall(CALL_COUNT, requests, MPI_STATUSES_IGNORE));
    REQUIRE_OK(MPI_File_close(&file));
    const uint8_t *actual = read_posix_file(format_string("data%d", rank), &size);
    REQUIRE(size == CALL_COUNT);
    CHECK_BYTES(actual, image, CALL_COUNT);
}

/* The backoff from an earlier test may disable coalescing for the first few hundred calls. */
TEST(coalescing_reduces_system_calls, NO_REQUIREMENTS)
{
    long long initial_count = count_write_syscalls();
    MPI_File file =
        start_detached_writes(format_string("data%d", rank), test_alloc((size_t)CALL_COUNT * RECORD_SIZE));
    REQUIRE_OK(MPI_File_close(&file));
    CHECK(count_write_syscalls() - initial_count < CALL_COUNT / 2,
          "%lld write system calls, expected fewer than CALL_COUNT / 2",
          count_write_syscalls() - initial_count);
}

/* A backoff from an earlier test affects fewer than half of the calls. */
TEST(consecutive_small_writes_are_coalesced, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE); /* loads Sluice's parameters */
    close_file(&file);
    begin_route_capture();
    file = start_detached_writes(format_string("data%d", rank), test_alloc((size_t)CALL_COUNT * RECORD_SIZE));
    REQUIRE_OK(MPI_File_close(&file));
    int coalesced_count = count_routes(end_route_capture(), "coalesced");
    CHECK(coalesced_count > CALL_COUNT / 2, "%d of %d calls were coalesced", coalesced_count, CALL_COUNT);
}

struct thread_arguments {
    MPI_File files[THREAD_COUNT];
    uint8_t *write_data, *read_data[THREAD_COUNT];
};

static void access_private_file(int thread, void *argument)
{
    struct thread_arguments *arguments = argument;
    transfer_records(WRITE, arguments->files[thread], arguments->write_data, CALL_COUNT, 50);
    transfer_records(READ, arguments->files[thread], arguments->read_data[thread], CALL_COUNT, 50);
}

TEST(coalescing_in_several_threads, THREAD_MULTIPLE)
{
    size_t size = get_record_offset(CALL_COUNT);
    struct thread_arguments arguments = {.write_data = make_pattern(size, rank)};
    for (int thread = 0; thread < THREAD_COUNT; thread++) {
        arguments.files[thread] = open_file(make_filename(), CREATE);
        arguments.read_data[thread] = test_alloc(size);
    }
    run_in_threads(access_private_file, &arguments);
    for (int thread = 0; thread < THREAD_COUNT; thread++) {
        for (int i = 0; i < CALL_COUNT; i++)
            CHECK_BYTES(arguments.read_data[thread] + get_record_offset(i),
                        arguments.write_data + get_record_offset(i), RECORD_SIZE);
        close_file(&arguments.files[thread]);
    }
}
