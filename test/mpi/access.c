/* Every access routine, with the layouts and sizes that select different code paths. */
#include "test/support/test.h"

struct layout {
    int block, gap, block_count;
    bool noncontiguous_memory; /* 4 bytes out of every 8 */
};

static uint8_t *make_memory_buffer(const struct layout *layout, const uint8_t *data, int size)
{
    uint8_t *buffer = make_filled(2 * (size_t)size, UNTOUCHED);
    scatter_to_view((struct strided_view){0, 4, layout->noncontiguous_memory ? 8 : 4}, buffer, data, size);
    return buffer;
}

static void check_round_trip(const struct access_routine *routine, const struct layout *layout)
{
    int size = layout->block * layout->block_count;
    size_t file_size =
        get_file_offset(make_interleaved_view(rank_count - 1, layout->block, layout->gap), size - 1) + 1;
    uint8_t *image = test_alloc(file_size), *read_data = make_filled(2 * (size_t)size, UNTOUCHED);
    uint8_t *write_data = make_memory_buffer(layout, make_pattern(size, rank), size);
    MPI_Datatype type = layout->noncontiguous_memory ? make_resized(MPI_INT, 8) : MPI_INT;
    const char *name = make_filename();
    set_context("%s, %d blocks of %d, gap %d", routine->name, layout->block_count, layout->block,
                layout->gap);

    MPI_File file = open_file(name, CREATE);
    set_strided_view(file, make_interleaved_view(rank, layout->block, layout->gap));
    CHECK_EQ(transfer_data(routine, WRITE, file, 0, write_data, size / 4, type), size);
    CHECK_EQ(get_position(file), routine->positioning == INDIVIDUAL ? size : 0);
    CHECK_EQ(transfer_data(routine, READ, file, 0, read_data, size / 4, type), size);
    CHECK_EQ(get_position(file), routine->positioning == INDIVIDUAL ? size : 0);
    CHECK_BYTES(read_data, write_data, 2 * (size_t)size);
    close_file(&file);

    for (int owner_rank = 0; owner_rank < rank_count; owner_rank++)
        scatter_to_view(make_interleaved_view(owner_rank, layout->block, layout->gap), image,
                        make_pattern(size, owner_rank), size);
    CHECK_FILE(name, image, file_size);
    free_test_allocations();
}

TEST(small_round_trips, NO_REQUIREMENTS)
{
    static const struct layout layouts[] = {{400, 0, 1, false}, {1, 0, 64, true}, {12, 5, 30, true}};
    EACH (routine, access_routines)
        EACH (layout, layouts)
            check_round_trip(routine, layout);
}

TEST(large_round_trips, NO_REQUIREMENTS)
{
    const int size = get_large_size();
    const struct layout layouts[] = {
        {size, 0, 1, false}, {size, 3, 1, true}, {32, 0, size / 32, false}, {4100, 9000, size / 16400, true}};
    EACH (routine, basic_routines)
        EACH (layout, layouts)
            check_round_trip(routine, layout);
}

/* These are the block sizes that may have a specialized copy loop, and the adjacent sizes. */
TEST(every_small_block_size, NO_REQUIREMENTS)
{
    static const int block_sizes[] = {2, 3, 4, 7, 8, 9, 15, 16, 17, 24, 32, 33, 48, 64, 65, 128};
    EACH (block, block_sizes)
        check_round_trip(&basic_routines[*block % 2],
                         &(struct layout){*block, 1, get_large_size() / 512 / 4 * 4, false});
}

/*
 * Small-write aggregation sends at most 256 KiB / rank_count bytes from each rank to rank 0 with the access
 * summary. Rank 1 stays below that limit.
 */
TEST(collective_writes_around_the_small_write_limit, MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    enum { BLOCK_SIZE = 8 };
    int bytes_per_rank = 256 * KIB / rank_count / BLOCK_SIZE * BLOCK_SIZE;
    for (int size = bytes_per_rank - 20 * BLOCK_SIZE; size <= bytes_per_rank + BLOCK_SIZE;
         size += BLOCK_SIZE) {
        int local_size = rank == 1 ? size - 30 * BLOCK_SIZE : size;
        uint8_t *data = make_pattern(local_size, size + rank),
                *read_data = make_filled(local_size, UNTOUCHED);
        set_context("%d bytes", size);
        MPI_File file = open_file("data", CREATE);
        set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, 0));
        CHECK_EQ(transfer_data(&basic_routines[1], WRITE, file, 0, data, local_size, MPI_BYTE), local_size);
        CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, local_size, MPI_BYTE), local_size);
        CHECK_BYTES(read_data, data, local_size);
        close_file(&file);
        free_test_allocations();
    }
}

TEST(pointer_advances_by_etypes, NO_REQUIREMENTS)
{
    double *write_data = (double *)make_pattern(60 * sizeof *write_data, rank), read_data[60];
    MPI_Datatype triple = make_contiguous(3, MPI_DOUBLE);
    MPI_File file = open_file("data", CREATE);
    set_view(file, 24 * (MPI_Offset)rank, triple, make_resized(triple, 24 * (MPI_Aint)rank_count));
    MPI_Offset expected = 0;
    EACH (routine, access_routines) {
        if (routine->positioning != INDIVIDUAL)
            continue;
        transfer_data(routine, WRITE, file, AT_POINTER, write_data + 3 * expected, 4, triple);
        expected += 4;
        CHECK_EQ(get_position(file), expected);
    }
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, 20, triple), sizeof read_data);
    CHECK_BYTES(read_data, write_data, sizeof read_data);
    close_file(&file);
}

TEST(ranks_read_the_same_bytes, NO_REQUIREMENTS)
{
    const int size = get_large_size();
    const uint8_t *image = make_pattern(size, 1);
    write_posix_file("data", image, size);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    EACH (routine, access_routines) {
        uint8_t *read_data = test_alloc(size);
        set_context("%s", routine->name);
        CHECK_EQ(transfer_data(routine, READ, file, rank, read_data, size - rank_count, MPI_BYTE),
                 size - rank_count);
        CHECK_BYTES(read_data, image + rank, size - rank_count);
    }
    close_file(&file);
}
