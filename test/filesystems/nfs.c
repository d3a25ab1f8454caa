/* fs nfs, against the mock. */
#include "test/filesystems/fixture.h"

#include <errno.h>
#include <unistd.h>

static const struct mount nfs = {.magic = NFS, .options = "rw,vers=4.2,local_lock=none"};

TEST(open_revalidates_a_negative_dentry, NO_REQUIREMENTS)
{
    mount_mock(nfs)->mount.has_negative_dentry = true;
    MPI_File file = open_file(MOCK_FILE, CREATE);
    CHECK_STRING(get_hint(file, "sluice_fs"), "nfs");
    close_file(&file);
}

TEST(read_after_sync_revalidates_without_locks, NO_REQUIREMENTS)
{
    char byte;
    struct mock *mock = mount_mock(nfs);
    write_posix_file(MOCK_FILE, "data", 4);
    MPI_File file = open_file(MOCK_FILE, MPI_MODE_RDONLY);
    REQUIRE_OK(MPI_File_sync(file));
    mock->revalidation_count = 0;
    REQUIRE_OK(MPI_File_read_at(file, 0, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQ(mock->revalidation_count, 1);
    CHECK_EQ(mock->posix_lock_count + mock->ofd_lock_count, 0);
    close_file(&file);
}

TEST(writes_are_direct_under_any_component, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock(nfs);
    MPI_File file = open_file("ufs:" MOCK_FILE, CREATE);
    REQUIRE_OK(MPI_File_write_at(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(mock->request_count == 1 && mock->requests[0].is_direct,
          "expected exactly one write request, with O_DIRECT");
    close_file(&file);
}

/* Each of these calls is a request to the server. */
TEST(only_rank_0_queries_the_directory_at_an_open, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock(nfs);
    mock->mount.type = "nfs4";
    MPI_File file = open_file(MOCK_FILE, CREATE);
    close_file(&file);
    mock->parent_revalidation_count = mock->statfs_count = 0;
    file = open_file(MOCK_FILE, MPI_MODE_RDWR);
    CHECK_EQ(mock->parent_revalidation_count, rank == 0);
    CHECK_EQ(mock->statfs_count, 0);
    CHECK_EQ(mock->is_opened_direct, true);
    close_file(&file);
}

/* The client commits at the end of each direct write. */
TEST(an_aggregator_writes_its_domain_at_once, MULTIPLE_RANKS)
{
    struct mock *mock = mount_mock(nfs);
    MPI_File file = open_file(MOCK_FILE, CREATE);
    write_and_read_interleaved(file, 4 * MIB);
    close_file(&file);
    int write_count = 0;
    for (int i = 0; i < mock->request_count; i++)
        write_count += mock->requests[i].is_write;
    CHECK(write_count <= 1, "%d writes on this rank, expected at most 1", write_count);
}

TEST(needs_the_lock_service_only_in_atomic_mode, NO_REQUIREMENTS)
{
    mount_mock(nfs)->mount.lock_error = ENOLCK;
    MPI_File file = open_file(MOCK_FILE, CREATE);
    REQUIRE_OK(MPI_File_write_at(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_set_atomicity(file, true), MPI_ERR_IO);
    close_file(&file);
}

TEST(a_link_out_of_a_local_directory_is_not_local, NO_REQUIREMENTS)
{
    mount_mock((struct mount){});
    write_posix_file("data", "data", 4);
    REQUIRE(rank != 0 || symlink("/proc/version", "link") == 0);
    wait_for_all_ranks();
    for (int iteration = 0; iteration < 6; iteration++) {
        bool is_local = iteration % 3 < 2;
        MPI_File file = open_file(is_local ? "data" : "link", MPI_MODE_RDONLY);
        CHECK_EQ(strcmp(get_hint(file, "sluice_fbtl"), "mmap") == 0, is_local);
        close_file(&file);
    }
}
