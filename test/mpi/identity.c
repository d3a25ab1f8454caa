/* All ranks of an MPI_File_open call must refer to the same file, but may use different paths. */
#include "test/support/test.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_open_is_rejected(const char *name, int mode)
{
    MPI_File file;
    begin_stderr_capture();
    CHECK_CLASS(try_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file), MPI_ERR_NOT_SAME);
    CHECK_EQ(count_matching_lines(end_stderr_capture(), "must open the same file"), 1);
}

static bool can_open_devices()
{
    const char *fbtl = getenv("OMPI_MCA_fbtl");
    return !fbtl || strcmp(fbtl, "mmap") != 0;
}

TEST(different_files_are_rejected, MULTIPLE_RANKS)
{
    write_posix_file("first", "1", 1);
    write_posix_file("second", "2", 1);
    const char *name = rank == rank_count - 1 ? "second" : "first";
    check_open_is_rejected(name, CREATE);
    check_open_is_rejected(name, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
    if (can_open_devices())
        check_open_is_rejected(rank == 0 ? "first" : "/dev/null", MPI_MODE_WRONLY);
    CHECK_FILE("first", "1", 1);
    CHECK_FILE("second", "2", 1);
}

TEST(same_name_in_different_directories_is_rejected, MULTIPLE_RANKS)
{
    const char *directory = format_string("rank%d", rank);
    REQUIRE(mkdir(directory, 0700) == 0 && chdir(directory) == 0 && close(creat("data", 0600)) == 0);
    wait_for_all_ranks();
    check_open_is_rejected("data", MPI_MODE_RDWR);
}

TEST(same_name_on_node_local_file_systems_is_rejected, MULTIPLE_RANKS)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
    const char *name = format_string("/dev/shm/sluice-identity.%d", pid);
    REQUIRE(close(creat(name, 0600)) == 0);
    wait_for_all_ranks();
    if (test_config.features & SINGLE_NODE) {
        MPI_File file = open_file(name, MPI_MODE_RDWR);
        close_file(&file);
    } else {
        check_open_is_rejected(name, CREATE);
    }
    wait_for_all_ranks();
    unlink(name);
}

TEST(aliases_of_one_file_are_accepted, MULTIPLE_RANKS)
{
    write_posix_file("data", "", 0);
    if (!create_symlink("data", "soft"))
        return;
    REQUIRE(rank != 0 || link("data", "hard") == 0);
    wait_for_all_ranks();
    const char *const aliases[] = {"hard", "soft", "./data",
                                   format_string("%s//data", getcwd(test_alloc(PATH_MAX), PATH_MAX))};
    EACH (alias, aliases) {
        set_context("%s", *alias);
        uint8_t *expected = make_pattern(rank_count, alias - aliases);
        MPI_File file = open_file(rank == 0 ? "data" : *alias, MPI_MODE_WRONLY);
        REQUIRE_OK(MPI_File_write_at_all(file, rank, expected + rank, 1, MPI_BYTE, MPI_STATUS_IGNORE));
        close_file(&file);
        CHECK_FILE("data", expected, rank_count);
    }
}

TEST(null_device_of_each_node_is_accepted, MULTIPLE_RANKS)
{
    if (!can_open_devices()) {
        skip_test("fbtl mmap serves only regular files");
        return;
    }
    MPI_File file = open_file("/dev/null", MPI_MODE_WRONLY);
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    close_file(&file);
}
