/*
 * A read across the end of the file counts the bytes that exist, and does not modify the rest of the buffer.
 */
#include "test/support/test.h"

struct fixture {
    MPI_File file;
    const uint8_t *image;
    size_t size;
    struct strided_view view;
};

static struct fixture open_fixture(size_t size)
{
    uint8_t *image = make_pattern(size, 1);
    write_posix_file("data", image, size);
    return (struct fixture){open_file("data", MPI_MODE_RDONLY), image, size, {0, 1, 1}};
}

static void check_short_read(const struct fixture *fixture, const struct access_routine *routine, int offset,
                             int requested_bytes)
{
    uint8_t *read_data = make_filled(requested_bytes, UNTOUCHED),
            *expected = make_filled(requested_bytes, UNTOUCHED);
    int expected_bytes = 0;
    for (size_t file_offset;
         expected_bytes < requested_bytes &&
         (file_offset = get_file_offset(fixture->view, offset + expected_bytes)) < fixture->size;)
        expected[expected_bytes++] = fixture->image[file_offset];
    set_context("%s, stride %d, %d bytes at %d", routine->name, fixture->view.stride, requested_bytes,
                offset);
    CHECK_EQ(transfer_data(routine, READ, fixture->file, offset, read_data, requested_bytes, MPI_BYTE),
             expected_bytes);
    CHECK_BYTES(read_data, expected, requested_bytes);
}

TEST(short_reads_of_every_kind, NO_REQUIREMENTS)
{
    /* The ranks' views differ, so the file ends inside a block, at the end of a block, and in a hole. */
    const struct strided_view views[] = {
        {rank, 8, 8}, make_interleaved_view(rank, 4, 0), make_interleaved_view(rank, 7, 6), {500, 4, 9}};
    struct fixture fixture = open_fixture(101);
    EACH (view, views) {
        set_strided_view(fixture.file, fixture.view = *view);
        EACH (routine, access_routines)
            for (int offset = 0; offset < 130; offset += 1 + 2 * offset)
                check_short_read(&fixture, routine, offset, 60);
    }
    close_file(&fixture.file);
}

TEST(large_short_reads, NO_REQUIREMENTS)
{
    const int size = get_large_size();
    const struct strided_view views[] = {
        {rank, 1, 1}, make_interleaved_view(rank, 40, 0), make_interleaved_view(rank, 5000, 5000)};
    for (int tail = 0; tail <= 100; tail += 100) {
        struct fixture fixture = open_fixture(size + tail);
        EACH (view, views) {
            set_strided_view(fixture.file, fixture.view = *view);
            EACH (routine, basic_routines)
                check_short_read(&fixture, routine, 3, size + 8 * KIB);
        }
        close_file(&fixture.file);
        free_test_allocations();
    }
}

TEST(empty_file, NO_REQUIREMENTS)
{
    struct fixture fixture = open_fixture(0);
    EACH (routine, access_routines)
        check_short_read(&fixture, routine, 0, 16);
    close_file(&fixture.file);
}

/* A mapping reads as zeros from the end of the file to the end of its last page. */
TEST(many_small_reads_stop_at_the_last_byte, NO_REQUIREMENTS)
{
    struct fixture fixture = open_fixture(64 * KIB + 50);
    for (int i = 0; i < 1500; i++)
        check_short_read(&fixture, access_routines, 63 * KIB + i, 32);
    close_file(&fixture.file);
}

TEST(part_of_an_item_counts_as_elements, NO_REQUIREMENTS)
{
    static const int values[7] = {1, 2, 3, 4, 5, 6, 7}, expected[10] = {1, 0, 2, 0, 3, 4, 0, 5, 0, 6};
    MPI_Datatype triple = make_vector(3, 1, 2, MPI_INT);
    write_posix_file("data", values, sizeof values);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    set_view(file, 0, MPI_INT, MPI_INT);
    EACH (routine, access_routines) {
        int read_data[15] = {}, item_count, element_count;
        struct access access = {routine, READ, file, 0, read_data, 3, triple, MPI_REQUEST_NULL, {}};
        set_context("%s", routine->name);
        REQUIRE_OK(start_access(&access));
        REQUIRE_OK(finish_access(&access));
        MPI_Get_count(&access.status, triple, &item_count);
        MPI_Get_elements(&access.status, triple, &element_count);
        CHECK_EQ(item_count, MPI_UNDEFINED);
        CHECK_EQ(element_count, 7);
        CHECK_BYTES(read_data, expected, sizeof expected);
        CHECK(read_data[10] == 7 && read_data[12] == 0,
              "the partial item contains %d and %d, expected 7 and 0", read_data[10], read_data[12]);
    }
    close_file(&file);
}

TEST(converted_reads_count_memory_items, NO_REQUIREMENTS)
{
    write_posix_file("data", "\0\0\0\1\0\0\0\2\0\0\0\3", 12);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    EACH (routine, access_routines) {
        long read_data[4] = {-1, -1, -1, -1}, expected[4] = {2, 3, -1, -1};
        set_context("%s", routine->name);
        CHECK_EQ(transfer_data(routine, READ, file, 1, read_data, 4, MPI_LONG), 2 * sizeof(long));
        CHECK_BYTES(read_data, expected, sizeof expected);
    }
    close_file(&file);
}
