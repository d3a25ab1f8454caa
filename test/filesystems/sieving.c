/* The locks of data sieving for writes, against the mock. */
#include "test/filesystems/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 8, BLOCK_COUNT = 100, SIZE = BLOCK_SIZE * BLOCK_COUNT };

static MPI_File open_mocked(int mode, const char *hints)
{
    return open_on_comm_with_hints(MPI_COMM_WORLD, MOCK_FILE, CREATE | mode, hints);
}

static void write_with_holes(MPI_File file, const char *routine)
{
    set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, BLOCK_SIZE));
    transfer_data(find_routine(routine), WRITE, file, 0, make_pattern(SIZE, rank), SIZE, MPI_BYTE);
}

TEST(every_write_is_locked, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock((struct mount){.magic = NFS});
    MPI_File file = open_mocked(MPI_MODE_UNIQUE_OPEN, "romio_ds_write=enable");
    REQUIRE_OK(MPI_File_write_at(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(mock->request_count == 1 && mock->requests[0].has_shared_lock, "expected one write, under F_RDLCK");
    mock->request_count = 0;
    write_with_holes(file, "write_at");
    close_file(&file);
    CHECK(mock->request_count <= 3, "%d requests, expected at most two reads and a write",
          mock->request_count);
    for (int i = 0; i < mock->request_count; i++)
        CHECK(mock->requests[i].is_locked && !mock->requests[i].has_shared_lock, "request %d lacks F_WRLCK",
              i);
}

TEST(a_unique_open_locks_only_while_a_view_has_holes, NO_REQUIREMENTS)
{
    struct mock *mock = mount_mock((struct mount){.magic = NFS});
    MPI_File file = open_mocked(MPI_MODE_UNIQUE_OPEN, "");
    for (int has_holes = 0, i = 0; i < 3; has_holes = ++i % 2) {
        set_strided_view(file, (struct strided_view){0, 1, 1 + (has_holes && rank == rank_count - 1)});
        mock->request_count = 0;
        REQUIRE_OK(MPI_File_write_at(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_EQ(mock->requests[0].has_shared_lock, has_holes);
    }
    close_file(&file);
}

TEST(is_declined_without_locks_that_reach_all_ranks, MULTIPLE_RANKS)
{
    static const struct mount mounts[] = {{.magic = BEEGFS, .ignores_locks = true},
                                          {.magic = NFS, .lock_error = ENOLCK},
                                          {.magic = LUSTRE, .options = "rw,noflock", .lock_error = ENOSYS}};
    EACH (mount, mounts) {
        set_context("file system %#x", mount->magic);
        struct mock *mock = mount_mock(*mount);
        MPI_File file = open_mocked(0, "romio_ds_write=enable");
        CHECK_STRING(get_hint(file, "romio_ds_write"), "disable");
        write_with_holes(file, "write_at");
        close_file(&file);
        CHECK_EQ(mock->request_count, BLOCK_COUNT);
    }
}

/* The mock's BeeGFS answers every query with F_UNLCK, as an NFS 3 server does for a shared lock. */
TEST(is_abandoned_under_a_shared_lock_that_queries_do_not_report, MULTIPLE_RANKS)
{
    struct mock *mock = mount_mock((struct mount){.magic = BEEGFS});
    MPI_File file = open_mocked(0, "romio_ds_write=enable");
    int fd = open("./" MOCK_FILE, O_RDONLY);
    REQUIRE(rank != 0 || fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    write_with_holes(file, "write_at");
    wait_for_all_ranks();
    CHECK_EQ(mock->request_count, BLOCK_COUNT);
    close_file(&file);
    close(fd);
}
