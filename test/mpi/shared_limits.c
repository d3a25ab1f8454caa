/*
 * The shared file pointer with long filenames, long records, many files, and ranks that block in other calls.
 */
#include "test/support/test.h"

#include <arpa/inet.h>
#include <limits.h>

static void write_byte(MPI_File file, char byte)
{
    REQUIRE_OK(MPI_File_write_shared(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE));
}

TEST(longest_name, NO_REQUIREMENTS)
{
    const char *name = memset(test_alloc(NAME_MAX + 1), 'n', NAME_MAX);
    MPI_File file = open_file(name, CREATE);
    write_byte(file, 'x');
    close_file(&file);
    CHECK_FILE(name, make_filled(rank_count, 'x'), rank_count);
    CHECK_EQ(count_directory_entries("."), 1);
}

/* Rank 0 writes last, and blocks in MPI_Recv while the other ranks write. */
TEST(serialized_writes_preserve_their_order, MULTIPLE_RANKS)
{
    char *expected = test_alloc(rank_count);
    MPI_File file = open_file("data", CREATE);
    if (rank < rank_count - 1)
        MPI_Recv(nullptr, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    write_byte(file, (char)rank);
    if (rank > 0)
        MPI_Send(nullptr, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD);
    close_file(&file);
    for (int i = 0; i < rank_count; i++)
        expected[i] = (char)(rank_count - 1 - i);
    CHECK_FILE("data", expected, rank_count);
}

/* Each record exceeds every intermediate buffer, is converted, and is noncontiguous in the file. */
TEST(long_converted_records, NO_REQUIREMENTS)
{
    enum { BLOCK_INTS = 1001, INT_COUNT = 300 * BLOCK_INTS };
    size_t file_int_count = (size_t)rank_count * (INT_COUNT / BLOCK_INTS) * (BLOCK_INTS + 1) - 1;
    uint32_t *local_data = test_alloc(INT_COUNT * sizeof *local_data),
             *expected = test_alloc(file_int_count * sizeof *expected);
    for (int i = 0; i < INT_COUNT; i++)
        local_data[i] = i;
    for (size_t i = 0; i < (size_t)rank_count * INT_COUNT; i++)
        expected[i + i / BLOCK_INTS] = htonl(i % INT_COUNT);
    MPI_File file = open_file("data", CREATE);
    MPI_Datatype filetype =
        make_resized(make_contiguous(BLOCK_INTS, MPI_INT), (BLOCK_INTS + 1) * sizeof(int));
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_INT, filetype, "external32", MPI_INFO_NULL));
    CHECK_EQ(transfer_data(shared_routines, WRITE, file, 0, local_data, INT_COUNT, MPI_INT),
             INT_COUNT * sizeof *local_data);
    close_file(&file);
    CHECK_FILE("data", expected, file_int_count * sizeof *expected);
}

TEST(many_simultaneous_pointers, NO_REQUIREMENTS)
{
    MPI_File files[20];
    for (int i = 0; i < ARRAY_LENGTH(files); i++)
        files[i] = open_file(format_string("data%d", i), CREATE);
    for (int i = 0; i < 2 * ARRAY_LENGTH(files); i++)
        write_byte(files[(i + rank) % ARRAY_LENGTH(files)], 'm');
    for (int i = 0; i < ARRAY_LENGTH(files); i++) {
        close_file(&files[i]);
        CHECK_FILE(format_string("data%d", i), make_filled(2 * (size_t)rank_count, 'm'),
                   2 * (size_t)rank_count);
    }
    CHECK_EQ(count_directory_entries("."), ARRAY_LENGTH(files));
}
