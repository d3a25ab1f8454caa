/* Files and directories without write or read permission. */
#include "test/support/test.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FILE_SIZE = 64 * KIB };

/*
 * Drops or restores the capabilities with which root bypasses file modes. It has no effect for other users.
 */
static void set_dac_override(bool enabled)
{
    const unsigned capabilities = 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    REQUIRE(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective = enabled ? sets[0].permitted : sets[0].effective & ~capabilities;
    REQUIRE(syscall(SYS_capset, &header, sets) == 0);
}

/* Runs `body` on the file "data", with permissions `mode`, in a read-only directory. */
static void run_with_file_mode(mode_t mode, void (*body)(const uint8_t *image))
{
    const uint8_t *image = make_pattern(FILE_SIZE, 1);
    write_posix_file("data", image, FILE_SIZE);
    REQUIRE(rank != 0 || (chmod("data", mode) == 0 && chmod(".", 0555) == 0));
    wait_for_all_ranks();
    set_dac_override(false);
    if (sum_over_ranks(mkdir("probe", 0700) == 0) == 0)
        body(image);
    else
        skip_test("the file system does not enforce directory permissions for this user");
    set_dac_override(true);
    wait_for_all_ranks();
    REQUIRE(rank != 0 || chmod(".", 0700) == 0);
}

static void read_with_every_routine(const uint8_t *image)
{
    uint8_t read_data;
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    EACH (routine, access_routines) {
        transfer_data(routine, READ, file, routine - access_routines, &read_data, 1, MPI_BYTE);
        CHECK_EQ(read_data, image[routine - access_routines]);
    }
    EACH (routine, shared_routines) {
        long long expected = 0;
        for (int i = 0; i < rank_count; i++)
            expected += *image++;
        transfer_data(routine, READ, file, 0, &read_data, 1, MPI_BYTE);
        CHECK_EQ(sum_over_ranks(read_data), expected);
    }
    close_file(&file);
}

TEST(read_only_file_in_a_read_only_directory, DEFAULT_SHAREDFP)
{
    run_with_file_mode(0444, read_with_every_routine);
}

static void check_access_is_denied(const uint8_t *image)
{
    MPI_File file;
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_ERR_ACCESS);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "new", CREATE, MPI_INFO_NULL, &file), MPI_ERR_ACCESS);
    CHECK_CLASS(MPI_File_delete("data", MPI_INFO_NULL), MPI_ERR_ACCESS);
    CHECK_FILE("data", image, FILE_SIZE);
}

TEST(denied_access_returns_err_access, NO_REQUIREMENTS)
{
    run_with_file_mode(0444, check_access_is_denied);
}

/* A write-only file supports neither mmap nor data sieving. */
static void write_without_reading(const uint8_t *image)
{
    enum { SIZE = 2 * KIB };
    struct strided_view view = make_interleaved_view(rank, 8, 8);
    uint8_t *expected = memcpy(test_alloc(FILE_SIZE), image, FILE_SIZE);
    MPI_File file = open_file("data", MPI_MODE_WRONLY);
    set_strided_view(file, view);
    EACH (routine, basic_routines)
        transfer_data(routine, WRITE, file, 0, make_pattern(SIZE, rank), SIZE, MPI_BYTE);
    close_file(&file);
    for (int owner_rank = 0; owner_rank < rank_count; owner_rank++)
        scatter_to_view(make_interleaved_view(owner_rank, 8, 8), expected, make_pattern(SIZE, owner_rank),
                        SIZE);
    REQUIRE(rank != rank_count - 1 || chmod("data", 0644) == 0);
    CHECK_FILE("data", expected, FILE_SIZE);
}

TEST(write_only_file, DEFAULT_SHAREDFP)
{
    run_with_file_mode(0222, write_without_reading);
}

TEST(all_ranks_write_a_new_read_only_file, DEFAULT_SHAREDFP)
{
    struct stat stat_buffer;
    const uint8_t *image = make_pattern(rank_count, 1);
    set_dac_override(false);
    MPI_File file = open_with_hints("data", "file_perm=0400");
    REQUIRE(stat("data", &stat_buffer) == 0);
    CHECK_EQ(stat_buffer.st_mode & ALLPERMS, 0400);
    transfer_data(access_routines, WRITE, file, rank, (void *)&image[rank], 1, MPI_BYTE);
    close_file(&file);
    set_dac_override(true);
    CHECK_FILE("data", image, rank_count);
}
