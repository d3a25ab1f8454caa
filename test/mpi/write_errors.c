/* Writes that the kernel rejects: beyond RLIMIT_FSIZE, or to a full device. */
#include "test/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* SIZE_LIMIT exceeds the size of any shared-memory segment that MPI may create during the test. */
enum { SIZE_LIMIT = 1 << 30, BLOCK_SIZE = 512 };

static void limit_file_size(bool enabled)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = enabled ? SIZE_LIMIT : limit.rlim_max;
    signal(SIGXFSZ, enabled ? SIG_IGN : SIG_DFL);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

static void write_near_the_limit(const struct access_routine *routine, struct strided_view view, int size)
{
    uint8_t *write_data = make_pattern(size, rank), *read_data = test_alloc(size);
    bool fits = get_file_offset(view, size - 1) < SIZE_LIMIT;
    set_context("%s, %d bytes from %d before the limit", routine->name, size, SIZE_LIMIT - view.start);
    MPI_File file = open_file(make_filename(), CREATE);
    set_strided_view(file, view);
    limit_file_size(true);
    int code = try_transfer(routine, WRITE, file, 0, write_data, size, MPI_BYTE, nullptr);
    /* Once any rank has extended the file, the limit no longer prevents a store into a mapping. */
    wait_for_all_ranks();
    limit_file_size(false);
    CHECK(fits || code != MPI_SUCCESS, "data was lost without an error");
    CHECK(!fits || routine->collective || code == MPI_SUCCESS, "a write below the limit failed");
    /*
     * A failed write must succeed now. The retry waits for all ranks, since the limit applies only to file
     * growth.
     */
    wait_for_all_ranks();
    transfer_data(routine, WRITE, file, 0, write_data, code == MPI_SUCCESS ? 0 : size, MPI_BYTE);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, size, MPI_BYTE), size);
    CHECK_BYTES(read_data, write_data, size);
    close_file(&file);
}

/* Lustre's client does not apply the limit to pwrite. */
static bool is_limit_enforced()
{
    int fd = open(format_string("probe%d", rank), O_WRONLY | O_CREAT, 0600);
    limit_file_size(true);
    bool is_written = pwrite(fd, "x", 1, SIZE_LIMIT) == 1;
    limit_file_size(false);
    close(fd);
    return sum_over_ranks(is_written) == 0;
}

TEST(past_the_size_limit, NO_REQUIREMENTS)
{
    if (!is_limit_enforced()) {
        skip_test("the file system does not enforce RLIMIT_FSIZE");
        return;
    }
    const int sizes[] = {4 * BLOCK_SIZE, get_large_size()};
    EACH (routine, basic_routines)
        EACH (size, sizes) {
            int total_bytes = rank_count * *size, stride = rank_count * BLOCK_SIZE;
            write_near_the_limit(
                routine, (struct strided_view){SIZE_LIMIT + rank * BLOCK_SIZE, BLOCK_SIZE, stride}, *size);
            write_near_the_limit(
                routine,
                (struct strided_view){SIZE_LIMIT - total_bytes / 2 + rank * BLOCK_SIZE, BLOCK_SIZE, stride},
                *size);
            write_near_the_limit(
                routine, (struct strided_view){SIZE_LIMIT - total_bytes + 1 + rank * *size, 1, 1}, *size);
            free_test_allocations();
        }
}

TEST(resizing_past_the_limit, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    limit_file_size(true);
    int error_class = get_error_class(MPI_File_set_size(file, SIZE_LIMIT + 1));
    limit_file_size(false);
    CHECK(is_same_on_all_ranks(error_class) && error_class != MPI_SUCCESS,
          "MPI_File_set_size returned class %d, expected the same error on all ranks", error_class);
    CHECK_EQ(get_file_size(file), 0);
    close_file(&file);
}

/* The limit is set as by a batch system: before the open, and with the default, fatal action for SIGXFSZ. */
TEST(size_limit_raises_no_signal, NO_REQUIREMENTS)
{
    limit_file_size(true);
    signal(SIGXFSZ, SIG_DFL);
    MPI_File file = open_file("data", CREATE);
    EACH (routine, basic_routines)
        CHECK_CLASS(try_transfer(routine, WRITE, file, SIZE_LIMIT - 1, test_alloc(BLOCK_SIZE), BLOCK_SIZE,
                                 MPI_BYTE, nullptr),
                    MPI_ERR_IO);
    CHECK_CLASS(MPI_File_set_size(file, SIZE_LIMIT + 1), MPI_ERR_IO);
    limit_file_size(false);
    CHECK(get_file_size(file) <= SIZE_LIMIT, "the file size exceeds RLIMIT_FSIZE");
    close_file(&file);
}

TEST(full_device, NO_REQUIREMENTS)
{
    MPI_File file;
    /* The device is opened through a link, so that no auxiliary file can be created in /dev. */
    if (!create_symlink("/dev/full", "full"))
        return;
    if (try_open(MPI_COMM_WORLD, "full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS) {
        skip_test("/dev/full does not open with these components");
        return;
    }
    set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, 0));
    EACH (routine, access_routines) {
        set_context("%s", routine->name);
        CHECK_CLASS(
            try_transfer(routine, WRITE, file, 0, test_alloc(8 * (size_t)KIB), 8 * KIB, MPI_BYTE, nullptr),
            MPI_ERR_NO_SPACE);
    }
    close_file(&file);
}
