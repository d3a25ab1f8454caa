/* fs gpfs, against the mock. */
#include "test/filesystems/fixture.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

TEST(aligns_file_domains_to_blocks, MULTIPLE_RANKS)
{
    enum { BLOCK_SIZE = 256 * KIB, BYTES_PER_RANK = 5 * BLOCK_SIZE };
    struct mock *mock = mount_mock((struct mount){.magic = GPFS, .block_size = BLOCK_SIZE});
    /* Neither an even partition of the range nor cb_buffer_size is a multiple of the block size. */
    MPI_File file = open_with_hints(MOCK_FILE, "cb_nodes=3 cb_buffer_size=2500000");
    CHECK_STRING(get_hint(file, "sluice_fs"), "gpfs");
    CHECK_STRING(get_hint(file, "striping_unit"), format_string("%d", BLOCK_SIZE));
    write_and_read_interleaved(file, BYTES_PER_RANK);
    close_file(&file);
    CHECK(check_aligned_writes(mock, BLOCK_SIZE, rank_count * BYTES_PER_RANK) > 1,
          "expected more than one aggregator to write");
    CHECK_EQ(mock->posix_lock_count + mock->ofd_lock_count, 0);
}

TEST(ignores_an_implausible_block_size, NO_REQUIREMENTS)
{
    mount_mock((struct mount){.magic = GPFS, .block_size = 512});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    CHECK_STRING(get_hint(file, "striping_unit"), format_string("%d", 4 * MIB));
    close_file(&file);
}

TEST(uses_only_posix_locks, NO_REQUIREMENTS)
{
    static const char *const names[] = {MOCK_FILE, "ufs:" MOCK_FILE};
    EACH (name, names) {
        set_context("%s", *name);
        struct mock *mock = mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
        MPI_File file = open_file(*name, CREATE);
        REQUIRE_OK(MPI_File_set_atomicity(file, true));
        write_and_read_interleaved(file, 4 * KIB);
        close_file(&file);
        check_posix_locked_requests(mock);
    }
}

/* With one rank, Sluice has no node lock, so every lock call is on the file system. */
TEST(proceeds_under_own_lock_without_ofd_calls, NO_REQUIREMENTS)
{
    enum { SMALL_LOCK_COUNT = 200 }; /* their lines in fdinfo exceed a page */
    struct mock *mock = mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
    const char *path = format_string("data.%d", rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, path, CREATE, MPI_INFO_NULL);
    int fd = open(path, O_RDWR);
    REQUIRE(flock(fd, LOCK_SH) == 0); /* fdinfo lists it too, but it is not a record lock */
    for (int i = 0; i <= SMALL_LOCK_COUNT; i++) {
        struct flock lock = {.l_type = F_WRLCK, .l_start = 2 * i, .l_len = i < SMALL_LOCK_COUNT};
        REQUIRE(fcntl(fd, F_SETLK, &lock) == 0);
    }
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    transfer_data(access_routines, WRITE, file, 0, make_pattern(KIB, 1), KIB, MPI_BYTE);
    CHECK_EQ(mock->ofd_call_count, 0);
    struct flock actual = {.l_type = F_WRLCK, .l_start = 2 * SMALL_LOCK_COUNT};
    REQUIRE(fcntl(fd, F_OFD_GETLK, &actual) == 0);
    CHECK(actual.l_type == F_WRLCK && actual.l_len == 0, "the program's lock with l_len 0 was modified");
    close(fd);
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(shared_pointer_makes_no_ofd_calls, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
    MPI_File file = open_file(MOCK_FILE, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    REQUIRE_OK(MPI_File_write_shared(file, make_pattern(KIB, 1), KIB, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_EQ(mock->ofd_call_count, 0);
}

enum { REGION_SIZE = MIB };

static void write_and_check_region(int thread, void *argument)
{
    MPI_File file = ((MPI_File *)argument)[thread];
    uint8_t *data = test_alloc(REGION_SIZE);
    for (int round = 0; round < 100; round++) {
        transfer_data(access_routines, WRITE, file, 0,
                      memset(data, round * THREAD_COUNT + thread, REGION_SIZE), REGION_SIZE, MPI_BYTE);
        transfer_data(access_routines, READ, file, 0, data, REGION_SIZE, MPI_BYTE);
        CHECK(memcmp(data, data + 1, REGION_SIZE - 1) == 0, "a read returned data from two different writes");
    }
}

TEST(atomic_mode_holds_between_opens_in_one_process, THREAD_MULTIPLE)
{
    MPI_File files[THREAD_COUNT];
    mount_mock((struct mount){.magic = GPFS, .block_size = MIB});
    EACH (file, files) {
        *file = open_on_comm(MPI_COMM_SELF, format_string("data.%d", rank), CREATE, MPI_INFO_NULL);
        REQUIRE_OK(MPI_File_set_atomicity(*file, true));
    }
    run_in_threads(write_and_check_region, files);
    EACH (file, files)
        REQUIRE_OK(MPI_File_close(file));
}
