/* fs ufs on a mock of a FUSE daemon that implements few operations. */
#include "test/filesystems/fixture.h"

TEST(preallocation_writes_only_past_the_size_and_syncs, NO_REQUIREMENTS)
{
    enum { OLD_SIZE = 5000, SIZE = MIB + 9000 };
    struct mock *mock = mount_mock((struct mount){.magic = FUSE, .lacks_fallocate = true});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    REQUIRE_OK(MPI_File_set_size(file, OLD_SIZE));
    REQUIRE_OK(MPI_File_preallocate(file, OLD_SIZE - 1));
    REQUIRE_OK(MPI_File_preallocate(file, SIZE));
    int64_t end = OLD_SIZE;
    for (int i = 0; i < mock->request_count; end += mock->requests[i++].length)
        CHECK_EQ(mock->requests[i].offset, end);
    CHECK_EQ(end, rank == 0 ? SIZE : OLD_SIZE);
    CHECK_EQ(mock->sync_count, rank == 0);
    CHECK_EQ(get_file_size(file), SIZE);
    close_file(&file);
}

TEST(inode_numbers_may_differ_between_nodes, MULTIPLE_RANKS)
{
    mount_mock((struct mount){.magic = FUSE, .inode_offset = rank});
    MPI_File file = open_file(MOCK_FILE, CREATE);
    close_file(&file);
    write_posix_file("other", "", 0);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, rank == 0 ? MOCK_FILE : "other", CREATE, MPI_INFO_NULL, &file),
                MPI_ERR_NOT_SAME);
    mount_mock((struct mount){});
}
