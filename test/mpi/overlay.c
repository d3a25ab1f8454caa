/* On overlayfs a mapping stays on the lower file after a copy-up, whereas pread follows it. */
#include "test/support/test.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

/* The thread mounts the overlay in a mount namespace that is destroyed when the thread exits. */
static void read_after_copy_up(int thread, void *is_mounted)
{
    enum { SIZE = 4 * MIB };
    if (thread > 0 || unshare(CLONE_NEWNS) != 0 ||
        mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work") != 0)
        return;
    *(bool *)is_mounted = true;
    uint8_t *expected = make_filled(SIZE, 'n'), *actual = test_alloc(SIZE);
    MPI_File reader = open_on_comm(MPI_COMM_SELF, "merged/data", MPI_MODE_RDONLY, MPI_INFO_NULL);
    MPI_File writer = open_on_comm(MPI_COMM_SELF, "merged/data", MPI_MODE_RDWR, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, writer, 0, expected, SIZE, MPI_BYTE);
    REQUIRE_OK(MPI_File_close(&writer));
    set_strided_view(reader, (struct strided_view){0, 64, 128});
    CHECK_EQ(transfer_data(access_routines, READ, reader, 0, actual, SIZE / 2, MPI_BYTE), SIZE / 2);
    CHECK_BYTES(actual, expected, SIZE / 2);
    REQUIRE_OK(MPI_File_close(&reader));
    umount("merged");
}

TEST(a_reader_follows_a_copy_up_on_overlayfs, SINGLE_NODE | THREAD_MULTIPLE | DEFAULT_DISK)
{
    static const char *const directories[] = {"lower", "upper", "work", "merged"};
    bool is_mounted = false;
    EACH (directory, directories)
        mkdir(*directory, 0700);
    write_posix_file("lower/data", make_filled(4L * MIB, 'o'), 4L * MIB);
    if (rank == 0)
        run_in_threads(read_after_copy_up, &is_mounted);
    if (sum_over_ranks(is_mounted) == 0)
        skip_test("an overlay cannot be mounted here");
}
