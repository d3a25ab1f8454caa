/* A write rewrites its holes only if the user allows it, and then loses no other write of the open. */
#include "test/support/test.h"

#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SIZE = 8, BLOCK_COUNT = 600, SIZE = BLOCK_SIZE * BLOCK_COUNT };

struct sieving_case {
    int mode;
    const char *open_hints, *view_hints;
    bool is_sieved;
};

/* The file ends within the write, so that holes lie both below and past its size. */
static void check_write(const struct sieving_case *test_case, const char *routine)
{
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE, BLOCK_SIZE);
    size_t file_size =
        get_file_offset(make_interleaved_view(rank_count - 1, BLOCK_SIZE, BLOCK_SIZE), SIZE - 1) + 1;
    uint8_t *image = memcpy(test_alloc(file_size), make_pattern(file_size / 2, 99), file_size / 2);
    const char *name = make_filename();
    set_context("%s, mode %#x, hints \"%s\" and \"%s\"", routine, test_case->mode, test_case->open_hints,
                test_case->view_hints);
    write_posix_file(name, image, file_size / 2);
    MPI_Info open_info = make_info(test_case->open_hints), view_info = make_info(test_case->view_hints);
    MPI_File file = open_on_comm(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | test_case->mode, open_info);
    REQUIRE_OK(MPI_File_set_view(file, view.start, MPI_BYTE,
                                 make_resized(make_contiguous(BLOCK_SIZE, MPI_BYTE), view.stride), "native",
                                 view_info));
    long long initial_bytes = get_syscall_write_bytes();
    CHECK_EQ(transfer_data(find_routine(routine), WRITE, file, 0, make_pattern(SIZE, rank), SIZE, MPI_BYTE),
             SIZE);
    long long bytes = sum_over_ranks(get_syscall_write_bytes() - initial_bytes);
    close_file(&file);
    MPI_Info_free(&open_info);
    MPI_Info_free(&view_info);
    if (!find_routine(routine)->collective) /* the count includes messages between nodes */
        CHECK((bytes >= (long long)file_size * 3 / 4) == test_case->is_sieved,
              "system calls wrote %lld bytes", bytes);
    for (int owner_rank = 0; owner_rank < rank_count; owner_rank++)
        scatter_to_view(make_interleaved_view(owner_rank, BLOCK_SIZE, BLOCK_SIZE), image,
                        make_pattern(SIZE, owner_rank), SIZE);
    CHECK_FILE(name, image, file_size);
}

TEST(follows_the_hint_and_the_mode, NO_REQUIREMENTS)
{
    const char *parameter = getenv("OMPI_MCA_fbtl_posix_write_datasieving");
    const struct sieving_case cases[] = {
        {0, "", "", parameter && strcmp(parameter, "true") == 0},
        {0, "romio_ds_write=enable", "", true},
        {0, "", "romio_ds_write=enable", true},
        {0, "romio_ds_write=enable", "romio_ds_write=disable", false},
        {MPI_MODE_UNIQUE_OPEN, "", "", true},
        {MPI_MODE_UNIQUE_OPEN, "romio_ds_write=disable", "", false},
    };
    EACH (test_case, cases) {
        check_write(test_case, "write_at");
        check_write(test_case, "write_at_all");
    }
}

TEST(a_collective_write_with_holes_takes_few_calls, DEFAULT_BUFFERS)
{
    enum { LARGE_SIZE = 64 * KIB };
    MPI_File file = open_with_hints("data", "romio_ds_write=enable");
    set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, 3 * BLOCK_SIZE));
    long long initial_count = count_write_syscalls();
    transfer_data(find_routine("write_all"), WRITE, file, 0, make_pattern(LARGE_SIZE, rank), LARGE_SIZE,
                  MPI_BYTE);
    long long count = count_write_syscalls() - initial_count;
    CHECK(count < LARGE_SIZE / BLOCK_SIZE / 50, "%lld system calls", count);
    close_file(&file);
}

/* Rank 0 holds a lock on the whole file, from before or after the open, until all ranks have written. */
static void check_program_lock(short type, bool precedes_open)
{
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1);
    const char *name = make_filename();
    write_posix_file(name, "", 0);
    int fd = open(name, O_RDWR);
    REQUIRE(rank != 0 || !precedes_open || fcntl(fd, F_SETLK, &(struct flock){.l_type = type}) == 0);
    wait_for_all_ranks();
    MPI_File file = open_with_hints(name, "romio_ds_write=enable");
    CHECK_STRING(get_hint(file, "romio_ds_write"), precedes_open ? "disable" : "enable");
    REQUIRE(rank != 0 || fcntl(fd, F_SETLK, &(struct flock){.l_type = type}) == 0);
    set_strided_view(file, view);
    transfer_data(access_routines, WRITE, file, 0, gather_from_view(view, image, SIZE), SIZE, MPI_BYTE);
    wait_for_all_ranks();
    close_file(&file);
    close(fd);
    CHECK_FILE(name, image, (size_t)SIZE * rank_count);
}

TEST(does_not_wait_for_a_record_lock_of_the_program, MULTIPLE_RANKS)
{
    check_program_lock(F_WRLCK, true);
    check_program_lock(F_RDLCK, true);
    check_program_lock(F_RDLCK, false);
}

TEST(a_failed_view_does_not_enable_it, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    MPI_Info info = make_info("romio_ds_write=enable");
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, rank ? "native" : "unknown", info),
                MPI_ERR_UNSUPPORTED_DATAREP);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    CHECK_STRING(get_hint(file, "romio_ds_write"), "automatic");
    MPI_Info_free(&info);
    close_file(&file);
}
