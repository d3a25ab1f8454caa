/* Sluice neither deadlocks on the program's record locks nor modifies them. */
#include "test/support/test.h"

#include <fcntl.h>
#include <unistd.h>

enum { REGION_SIZE = 4 * KIB };

struct record_lock {
    int command, type;
    off_t start, length;
};

static int acquire_lock(struct record_lock lock)
{
    struct flock request = {.l_type = (short)lock.type, .l_start = lock.start, .l_len = lock.length};
    int fd = open(format_string("data.%d", rank), O_RDWR);
    REQUIRE(fd >= 0 && fcntl(fd, lock.command, &request) == 0);
    return fd;
}

/* `observer_fd` is another open file description, so that F_OFD_GETLK reports both kinds of lock. */
static void check_lock_is_unchanged(int observer_fd, struct record_lock expected)
{
    struct flock actual = {.l_type = F_WRLCK};
    REQUIRE(fcntl(observer_fd, F_OFD_GETLK, &actual) == 0);
    CHECK_EQ(actual.l_type, expected.type);
    CHECK_EQ(actual.l_start, expected.start);
    CHECK_EQ(actual.l_len, expected.length);
}

static void write_and_verify(MPI_File file, const struct access_routine *routine, MPI_Offset offset, int size)
{
    uint8_t *expected = make_pattern(size, size + rank), *actual = test_alloc(size);
    transfer_data(routine, WRITE, file, offset, expected, size, MPI_BYTE);
    transfer_data(routine, READ, file, offset, actual, size, MPI_BYTE);
    CHECK_BYTES(actual, expected, size);
}

TEST(own_locks_block_nothing_and_survive, NO_REQUIREMENTS)
{
    static const struct record_lock locks[] = {
        {F_SETLK, F_WRLCK, 0, 0},     {F_SETLK, F_RDLCK, 0, 0},     {F_SETLK, F_WRLCK, 10, 20},
        {F_OFD_SETLK, F_WRLCK, 0, 0}, {F_OFD_SETLK, F_RDLCK, 5, 0},
    };
    EACH (lock, locks) {
        set_context("command %d, type %d, l_len %lld", lock->command, lock->type, (long long)lock->length);
        MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data.%d", rank), CREATE, MPI_INFO_NULL);
        int fd = acquire_lock(*lock), observer_fd = open(format_string("data.%d", rank), O_RDWR);
        for (int atomic = 0; atomic < 2; atomic++) {
            REQUIRE_OK(MPI_File_set_atomicity(file, atomic));
            EACH (routine, basic_routines)
                write_and_verify(file, routine, 0, 100);
            write_and_verify(file, &basic_routines[2], 0, MIB); /* runs in the worker thread */
            REQUIRE_OK(MPI_File_preallocate(file, MIB + KIB));
            REQUIRE_OK(MPI_File_sync(file));
            CHECK_EQ(get_file_size(file), MIB + KIB);
            check_lock_is_unchanged(observer_fd, *lock);
        }
        close(fd);
        close(observer_fd);
        REQUIRE_OK(MPI_File_close(&file));
    }
}

TEST(lock_acquired_while_requests_are_pending, NO_REQUIREMENTS)
{
    enum { REQUEST_COUNT = 32 };
    MPI_Request requests[REQUEST_COUNT];
    uint8_t *data = make_pattern(REQUEST_COUNT, rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data.%d", rank), CREATE, MPI_INFO_NULL);
    for (int i = 0; i < REQUEST_COUNT; i++)
        REQUIRE_OK(MPI_File_iwrite_at(file, i, data + i, 1, MPI_BYTE, &requests[i]));
    int fd = acquire_lock((struct record_lock){F_SETLKW, F_WRLCK, 0, 0});
    REQUIRE_OK(MPI_Waitall(REQUEST_COUNT, requests, MPI_STATUSES_IGNORE));
    close(fd);
    REQUIRE_OK(MPI_File_close(&file));
}

/* Rank 0 holds its lock across collective calls, so a rank that waited for it would deadlock. */
static void access_under_lock_of_rank_0(struct record_lock lock, bool atomic)
{
    MPI_File file = open_file("data.0", CREATE);
    int fd = rank == 0 ? acquire_lock(lock) : -1;
    wait_for_all_ranks();
    REQUIRE_OK(MPI_File_set_atomicity(file, atomic));
    EACH (routine, basic_routines)
        write_and_verify(file, routine, (MPI_Offset)rank * REGION_SIZE, REGION_SIZE);
    wait_for_all_ranks();
    if (rank == 0)
        close(fd);
    close_file(&file);
}

TEST(lock_of_another_rank_blocks_nothing, MULTIPLE_RANKS)
{
    access_under_lock_of_rank_0((struct record_lock){F_SETLK, F_WRLCK, 0, 0}, false);
    access_under_lock_of_rank_0((struct record_lock){F_SETLK, F_WRLCK, 0, MIB}, true);
}

TEST(whole_file_lock_blocks_no_atomic_access_on_one_node, MULTIPLE_RANKS | SINGLE_NODE)
{
    access_under_lock_of_rank_0((struct record_lock){F_SETLK, F_WRLCK, 0, 0}, true);
    access_under_lock_of_rank_0((struct record_lock){F_SETLK, F_RDLCK, 0, 0}, true);
}

TEST(lockf_serializes_ranks_in_atomic_mode, MULTIPLE_RANKS)
{
    enum { ROUND_COUNT = 3 };
    int counter = 0;
    MPI_File file = open_file("data", CREATE);
    int fd = open("data", O_RDWR);
    REQUIRE(rank != 0 || lockf(fd, F_LOCK, 0) == 0);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    for (int round = 0; round < ROUND_COUNT; round++) {
        /* NFS 4 clients poll for a contended lock at intervals of seconds. */
        while (lockf(fd, F_TLOCK, 0) != 0)
            usleep(1000);
        REQUIRE_OK(MPI_File_read_at(file, 0, &counter, 1, MPI_INT, MPI_STATUS_IGNORE));
        counter++;
        REQUIRE_OK(MPI_File_write_at(file, 0, &counter, 1, MPI_INT, MPI_STATUS_IGNORE));
        REQUIRE(lockf(fd, F_ULOCK, 0) == 0);
    }
    wait_for_all_ranks();
    REQUIRE_OK(MPI_File_read_at(file, 0, &counter, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(counter, ROUND_COUNT * rank_count);
    close(fd);
    close_file(&file);
}
