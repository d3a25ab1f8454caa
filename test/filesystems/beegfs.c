/* fs ufs on a mock of BeeGFS. locks.c has the tests of node-local locks. */
#include "test/filesystems/fixture.h"

/* A lock query does not show the lock that refused a request, so the rank must poll. */
TEST(atomic_mode_works_with_global_locks, MULTIPLE_RANKS)
{
    enum { SIZE = 64 * KIB };
    struct mock *mock = mount_mock((struct mount){.magic = BEEGFS});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    uint8_t *data = test_alloc(SIZE);
    for (int round = 0; round < 20; round++) {
        transfer_data(access_routines, WRITE, file, 0, memset(data, rank, SIZE), SIZE, MPI_BYTE);
        transfer_data(access_routines, READ, file, 0, data, SIZE, MPI_BYTE);
        CHECK(memcmp(data, data + 1, SIZE - 1) == 0, "a read returned data from two different writes");
    }
    close_file(&file);
    check_posix_locked_requests(mock);
}

/* Closing a second descriptor, as other file systems are flushed, would cancel the process's locks. */
TEST(flushes_with_fsync, MULTIPLE_RANKS)
{
    struct mock *mock = mount_mock((struct mount){.magic = BEEGFS});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    transfer_data(access_routines, WRITE, file, rank * KIB, make_pattern(KIB, 1), KIB, MPI_BYTE);
    close_file(&file);
    CHECK(mock->sync_count > 0, "the client cache was not flushed with fsync");
}
