/* Which accesses are locked, on each file system and for the launch's fs_ufs_lock_algorithm. */
#include "test/filesystems/fixture.h"

#include <fcntl.h>
#include <unistd.h>

enum { AUTOMATIC, NEVER, WHOLE_FILE, RANGES };

static void check_locks(uint32_t magic)
{
    long algorithm = get_mca_parameter("fs_ufs_lock_algorithm");
    struct mock *mock = mount_mock((struct mount){.magic = magic});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    write_and_read_interleaved(file, 64 * KIB);
    REQUIRE_OK(MPI_File_write_at(file, 0, make_pattern(2 * KIB, 1), 2 * KIB, MPI_BYTE, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_read_at(file, 0, test_alloc(2 * KIB), 2 * KIB, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK(mock->request_count > 0, "the mock recorded no request");
    bool is_locked = algorithm == WHOLE_FILE || algorithm == RANGES;
    for (int i = 0; i < mock->request_count; i++) {
        CHECK_EQ(mock->requests[i].is_locked, is_locked);
        CHECK_EQ(mock->requests[i].is_direct, magic == NFS && !is_locked);
    }
    CHECK_EQ(mock->whole_file_lock_count > 0, algorithm == WHOLE_FILE);
}

TEST(follow_the_lock_algorithm, NO_REQUIREMENTS)
{
    static const uint32_t magics[] = {NFS, LUSTRE, GPFS, FUSE};
    EACH (magic, magics) {
        set_context("file system %#x", *magic);
        check_locks(*magic);
    }
}

TEST(mount_options_reveal_node_local_locks, NO_REQUIREMENTS)
{
    static const struct mount mounts[] = {{.magic = NFS, .options = "rw,vers=3,nolock,local_lock=all"},
                                          {.magic = NFS, .options = "rw,vers=4.2,local_lock=posix"},
                                          {.magic = LUSTRE, .options = "rw,localflock"}};
    EACH (mount, mounts) {
        set_context("%s", mount->options);
        mount_mock(*mount);
        MPI_File file = open_file(MOCK_FILE, CREATE);
        CHECK_CLASS(MPI_File_set_atomicity(file, true),
                    test_config.features & SINGLE_NODE ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION);
        /*
         * The mock cannot emulate Lustre's cache coherence across nodes, so each rank reads only its own
         * data.
         */
        uint8_t *data = make_pattern(KIB, rank), *read_data = test_alloc(KIB);
        transfer_data(access_routines, WRITE, file, rank * (MPI_Offset)MIB, data, KIB, MPI_BYTE);
        transfer_data(access_routines, READ, file, rank * (MPI_Offset)MIB, read_data, KIB, MPI_BYTE);
        CHECK_BYTES(read_data, data, KIB);
        close_file(&file);
    }
}

/*
 * No mount option indicates that these locks are node-local, so only the probe can detect it. On a single
 * node, the node lock provides mutual exclusion.
 */
TEST(probe_detects_node_local_locks, MULTIPLE_RANKS)
{
    static const uint32_t magics[] = {BEEGFS, FUSE, LUSTRE};
    EACH (magic, magics) {
        set_context("file system %#x", *magic);
        mount_mock((struct mount){.magic = *magic, .options = "rw,flock", .ignores_locks = true});
        MPI_File file = open_file(MOCK_FILE, CREATE);
        CHECK_CLASS(MPI_File_set_atomicity(file, true),
                    test_config.features & SINGLE_NODE ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION);
        int atomic;
        REQUIRE_OK(MPI_File_get_atomicity(file, &atomic));
        CHECK_EQ(!!atomic, !!(test_config.features & SINGLE_NODE));
        close_file(&file);
    }
}

TEST(preserve_the_lock_of_the_program, NO_REQUIREMENTS)
{
    static const uint32_t magics[] = {GPFS, BEEGFS, FUSE, NFS};
    EACH (magic, magics) {
        set_context("file system %#x", *magic);
        mount_mock((struct mount){.magic = *magic});
        MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data.%d", rank), CREATE, MPI_INFO_NULL);
        int fd = open(format_string("data.%d", rank), O_RDWR);
        REQUIRE(lockf(fd, F_LOCK, 0) == 0);
        for (int atomic = 0; atomic < 2; atomic++) {
            REQUIRE_OK(MPI_File_set_atomicity(file, atomic));
            transfer_data(&basic_routines[1], WRITE, file, 10, make_pattern(KIB, 1), KIB, MPI_BYTE);
            transfer_data(access_routines, READ, file, 10, test_alloc(KIB), KIB, MPI_BYTE);
        }
        struct flock actual = {.l_type = F_WRLCK};
        REQUIRE(fcntl(fd, F_OFD_GETLK, &actual) == 0);
        CHECK(actual.l_type == F_WRLCK && actual.l_start == 0 && actual.l_len == 0,
              "the program's whole-file write lock was modified");
        close(fd);
        REQUIRE_OK(MPI_File_close(&file));
    }
}
