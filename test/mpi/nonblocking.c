/* Nonblocking requests: every completion call, ranks that start late, and many pending requests. */
#include "test/support/test.h"

enum { REQUEST_COUNT = 5, BLOCK_SIZE = 16 };

/* Makes one completion call. Returns how many requests it completed, with their indices and statuses. */
typedef int completion_function(MPI_Request *requests, int *indices, MPI_Status *statuses);

static int find_last_pending(const MPI_Request *requests)
{
    int index = REQUEST_COUNT - 1;
    while (index > 0 && requests[index] == MPI_REQUEST_NULL)
        index--;
    return index;
}

static int call_wait(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    *indices = find_last_pending(requests);
    REQUIRE_OK(MPI_Wait(&requests[*indices], statuses));
    return 1;
}

static int call_test(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int completed;
    *indices = find_last_pending(requests);
    REQUIRE_OK(MPI_Test(&requests[*indices], &completed, statuses));
    return completed;
}

static int call_get_status(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int completed;
    *indices = find_last_pending(requests);
    REQUIRE_OK(MPI_Request_get_status(requests[*indices], &completed, statuses));
    if (completed)
        REQUIRE_OK(MPI_Wait(&requests[*indices], MPI_STATUS_IGNORE));
    return completed;
}

static int call_waitany(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    REQUIRE_OK(MPI_Waitany(REQUEST_COUNT, requests, indices, statuses));
    return 1;
}

static int call_testany(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int completed;
    REQUIRE_OK(MPI_Testany(REQUEST_COUNT, requests, indices, &completed, statuses));
    return completed;
}

static int call_waitsome(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count;
    REQUIRE_OK(MPI_Waitsome(REQUEST_COUNT, requests, &count, indices, statuses));
    return count;
}

static int call_testsome(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count;
    REQUIRE_OK(MPI_Testsome(REQUEST_COUNT, requests, &count, indices, statuses));
    return count;
}

static int fill_all_indices(int *indices)
{
    for (int i = 0; i < REQUEST_COUNT; i++)
        indices[i] = i;
    return REQUEST_COUNT;
}

static int call_waitall(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    REQUIRE_OK(MPI_Waitall(REQUEST_COUNT, requests, statuses));
    return fill_all_indices(indices);
}

static int call_testall(MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int completed;
    REQUIRE_OK(MPI_Testall(REQUEST_COUNT, requests, &completed, statuses));
    return completed ? fill_all_indices(indices) : 0;
}

static completion_function *const completion_functions[] = {call_wait,     call_test,    call_get_status,
                                                            call_waitany,  call_testany, call_waitsome,
                                                            call_testsome, call_waitall, call_testall};

/* Small and large requests alternate, because they take different code paths. Their ranges are disjoint. */
static int get_request_size(int index)
{
    return index % 2 ? get_large_size() / 4 + index * BLOCK_SIZE : (index + 1) * BLOCK_SIZE;
}

static void complete_requests(completion_function *complete, MPI_Request *requests)
{
    MPI_Status statuses[REQUEST_COUNT];
    int indices[REQUEST_COUNT];
    for (int remaining = REQUEST_COUNT, completed; remaining > 0; remaining -= completed) {
        completed = complete(requests, indices, statuses);
        for (int i = 0; i < completed; i++) {
            CHECK_EQ(get_status_bytes(&statuses[i]), get_request_size(indices[i]));
            CHECK(requests[indices[i]] == MPI_REQUEST_NULL, "request %d was not freed", indices[i]);
        }
    }
}

/* The ranks start sequentially: each returns from all of its calls before the next rank makes any. */
static void start_in_rank_order(const struct access_routine *routine, enum direction direction,
                                const MPI_File *files, uint8_t *buffer, MPI_Request *requests)
{
    if (rank > 0)
        MPI_Recv(nullptr, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0, offset = 0; i < REQUEST_COUNT; offset += get_request_size(i++)) {
        struct access access = {routine, direction,         files[i % 3 == 0], offset, buffer + offset,
                                1,       MPI_DATATYPE_NULL, MPI_REQUEST_NULL,  {}};
        REQUIRE_OK(MPI_Type_contiguous(get_request_size(i), MPI_BYTE, &access.type));
        REQUIRE_OK(MPI_Type_commit(&access.type));
        REQUIRE_OK(start_access(&access));
        REQUIRE_OK(MPI_Type_free(&access.type));
        requests[i] = access.request;
    }
    if (rank < rank_count - 1)
        MPI_Send(nullptr, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
}

static void check_completion(const struct access_routine *routine, int iteration)
{
    MPI_File files[2] = {open_file(make_filename(), CREATE), open_file(make_filename(), CREATE)};
    MPI_Request requests[REQUEST_COUNT];
    int size = 0;
    for (int i = 0; i < REQUEST_COUNT; i++)
        size += get_request_size(i);
    uint8_t *write_data = make_pattern(size, rank), *read_data = test_alloc(size);
    completion_function *complete =
        completion_functions[(iteration + rank) % ARRAY_LENGTH(completion_functions)];
    set_context("%s, iteration %d", routine->name, iteration);
    EACH (file, files)
        set_strided_view(*file, make_interleaved_view(rank, 32 * BLOCK_SIZE, 0));
    start_in_rank_order(routine, WRITE, files, write_data, requests);
    complete_requests(complete, requests);
    start_in_rank_order(routine, READ, files, read_data, requests);
    complete_requests(complete, requests);
    CHECK_BYTES(read_data, write_data, size);
    EACH (file, files)
        close_file(file);
    free_test_allocations();
}

TEST(every_completion_call_with_late_ranks, NO_REQUIREMENTS)
{
    EACH (routine, access_routines)
        for (int iteration = 0;
             routine->synchronism == NONBLOCKING && iteration < ARRAY_LENGTH(completion_functions);
             iteration += rank_count)
            check_completion(routine, iteration);
}

/* Rank 0 blocks in MPI_Recv until the other ranks have completed a collective call that includes its data. */
TEST(progress_inside_other_calls, MULTIPLE_RANKS)
{
    const int size = get_large_size();
    uint8_t *image = make_pattern((size_t)size * rank_count, 1);
    struct strided_view view = make_interleaved_view(rank, 64, 0);
    MPI_Request request;
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, view);
    REQUIRE_OK(MPI_File_iwrite_all(file, gather_from_view(view, image, size), size, MPI_BYTE, &request));
    CHECK_EQ(get_position(file), size);
    for (int peer = 1; rank == 0 && peer < rank_count; peer++)
        MPI_Recv(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (rank > 0)
        MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    close_file(&file);
    CHECK_FILE("data", image, (size_t)size * rank_count);
}

TEST(blocking_calls_between_pending_requests, NO_REQUIREMENTS)
{
    enum { CALL_COUNT = 150, SIZE = CALL_COUNT * BLOCK_SIZE };
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1);
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE / 2, 0);
    uint8_t *write_data = gather_from_view(view, image, SIZE);
    struct access *accesses = test_alloc(CALL_COUNT * sizeof *accesses);
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, view);
    for (int i = 0, offset = 0; i < CALL_COUNT; i++, offset += BLOCK_SIZE) {
        accesses[i] = (struct access){
            &basic_routines[i % 4], WRITE, file, offset, write_data + offset, BLOCK_SIZE, MPI_BYTE,
            MPI_REQUEST_NULL,       {}};
        REQUIRE_OK(start_access(&accesses[i]));
    }
    for (int i = CALL_COUNT - 1; i >= 0; i--) {
        REQUIRE_OK(finish_access(&accesses[i]));
        CHECK_EQ(get_status_bytes(&accesses[i].status), BLOCK_SIZE);
    }
    close_file(&file);
    CHECK_FILE("data", image, (size_t)SIZE * rank_count);
}

TEST(freed_request_still_writes, NO_REQUIREMENTS)
{
    const int size = get_large_size();
    uint8_t *image = make_pattern((size_t)size * rank_count, 1);
    MPI_Request request;
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_iwrite_at(file, (MPI_Offset)size * rank, image + (size_t)size * rank, size, MPI_BYTE,
                                  &request));
    REQUIRE_OK(MPI_Request_free(&request));
    close_file(&file);
    CHECK_FILE("data", image, (size_t)size * rank_count);
}
