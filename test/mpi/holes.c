/* A write modifies only the bytes that it addresses, regardless of concurrent writes by other ranks. */
#include "test/support/test.h"

enum { BLOCK_SIZE = 6, GAP_SIZE = 3, CALL_COUNT = 8 };

static void write_block_by_block(MPI_File file, struct strided_view view, uint8_t *data, int size)
{
    for (int i = 0; i < size; i += BLOCK_SIZE)
        transfer_data(access_routines, WRITE, file, (MPI_Offset)get_file_offset(view, i), data + i,
                      BLOCK_SIZE, MPI_BYTE);
}

/*
 * With `mix_contiguous_writers`, odd ranks write each block contiguously, and so race with the data sieving
 * of the others.
 */
static void check_interleaved_writes(const struct access_routine *routine, int mode, const char *hints,
                                     bool mix_contiguous_writers)
{
    int call_bytes = get_large_size() / 1024 * BLOCK_SIZE, size = CALL_COUNT * call_bytes;
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE, GAP_SIZE);
    size_t file_size = (size_t)size / BLOCK_SIZE * view.stride;
    uint8_t *image = make_pattern(file_size, 99), *data = make_pattern(size, rank);
    bool is_contiguous_writer = mix_contiguous_writers && rank % 2;
    MPI_Info info = make_info(hints);
    set_context("%s, mode %d, hints \"%s\", contiguous writers %d", routine->name, mode, hints,
                mix_contiguous_writers);

    write_posix_file("data", image, file_size);
    MPI_File file = open_on_comm(MPI_COMM_WORLD, "data", mode, info);
    set_strided_view(file, is_contiguous_writer ? (struct strided_view){0, 1, 1} : view);
    if (is_contiguous_writer)
        write_block_by_block(file, view, data, size);
    for (int offset = 0; !is_contiguous_writer && offset < size; offset += call_bytes)
        transfer_data(routine, WRITE, file, offset, data + offset, call_bytes, MPI_BYTE);
    close_file(&file);
    MPI_Info_free(&info);

    for (int owner_rank = 0; owner_rank < rank_count; owner_rank++)
        scatter_to_view(make_interleaved_view(owner_rank, BLOCK_SIZE, GAP_SIZE), image,
                        make_pattern(size, owner_rank), size);
    CHECK_FILE("data", image, file_size);
}

TEST(holes_are_preserved, NO_REQUIREMENTS)
{
    EACH (routine, basic_routines) {
        check_interleaved_writes(routine, MPI_MODE_RDWR, "", false);
        check_interleaved_writes(routine, MPI_MODE_WRONLY, "romio_ds_write=enable", false);
        check_interleaved_writes(routine, MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN, "", false);
    }
}

TEST(concurrent_strided_and_contiguous_writers, MULTIPLE_RANKS)
{
    check_interleaved_writes(access_routines, MPI_MODE_RDWR, "", true);
    check_interleaved_writes(access_routines, MPI_MODE_RDWR, "romio_ds_write=enable", true);
    check_interleaved_writes(access_routines, MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN, "", true);
}

TEST(two_handles_fill_each_others_holes, MULTIPLE_RANKS)
{
    MPI_Comm subcomm;
    int size = get_large_size() / 64 * BLOCK_SIZE;
    size_t file_size = (size_t)size * rank_count;
    uint8_t *image = make_pattern(file_size, 1);
    struct strided_view view = make_interleaved_view(rank, BLOCK_SIZE, 0);
    write_posix_file("data", test_alloc(file_size), file_size);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &subcomm);
    MPI_File file = open_on_comm(subcomm, "data", MPI_MODE_RDWR, MPI_INFO_NULL);
    set_strided_view(file, view);
    REQUIRE_OK(
        MPI_File_write_all(file, gather_from_view(view, image, size), size, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    MPI_Comm_free(&subcomm);
    CHECK_FILE("data", image, file_size);
}
