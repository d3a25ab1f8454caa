/* For the configuration vm-btrfs, whose file system is mounted with compression. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

static long long get_free_bytes(int directory_fd)
{
    struct statfs usage;
    REQUIRE(syncfs(directory_fd) == 0 && fstatfs(directory_fd, &usage) == 0);
    return (long long)usage.f_bfree * usage.f_bsize;
}

TEST(btrfs_compresses_a_large_write, SINGLE_NODE)
{
    enum { SIZE = 16 * MIB };
    if (rank > 0)
        return;
    int directory_fd = open(".", O_RDONLY);
    long long used_bytes = get_free_bytes(directory_fd);
    MPI_File file = open_on_comm(MPI_COMM_SELF, "data", CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, make_filled(SIZE, 1), SIZE, MPI_BYTE);
    REQUIRE_OK(MPI_File_close(&file));
    used_bytes -= get_free_bytes(directory_fd);
    CHECK(used_bytes < SIZE / 2, "%d compressible bytes occupy %lld bytes on disk", SIZE, used_bytes);
    close(directory_fd);
}
