/* Setting and reading back views, and seeking in them. */
#include "test/support/test.h"

struct view {
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
};

static struct view get_view(MPI_File file)
{
    struct view view;
    REQUIRE_OK(MPI_File_get_view(file, &view.displacement, &view.etype, &view.filetype, view.datarep));
    return view;
}

TEST(default_view_is_native_bytes, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    struct view view = get_view(file);
    CHECK_EQ(view.displacement, 0);
    CHECK_STRING(view.datarep, "native");
    CHECK(view.etype == MPI_BYTE && view.filetype == MPI_BYTE, "etype or filetype is not MPI_BYTE");
    close_file(&file);
}

static void check_alternating_pairs(MPI_Datatype etype, MPI_Datatype filetype)
{
    short source[6] = {0, 1, 2, 3, 4, 5}, actual[4], expected[4] = {0, 1, 4, 5};
    REQUIRE_OK(
        MPI_Sendrecv(source, 1, filetype, 0, 0, actual, 2, etype, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
    CHECK_BYTES(actual, expected, sizeof expected);
}

TEST(get_view_returns_copies, NO_REQUIREMENTS)
{
    short write_data[4] = {1, 2, 3, 4}, image[7] = {0, 1, 2, 0, 0, 3, 4};
    MPI_File file = open_file("data", CREATE);
    MPI_Datatype pair = make_contiguous(2, MPI_SHORT);
    set_view(file, 2, pair, make_vector(2, 1, 2, pair));
    free_test_allocations();

    struct view first = get_view(file), second = get_view(file);
    CHECK_EQ(first.displacement, 2);
    check_alternating_pairs(first.etype, first.filetype);
    REQUIRE_OK(MPI_Type_free(&first.etype));
    REQUIRE_OK(MPI_Type_free(&first.filetype));
    REQUIRE_OK(MPI_File_write_all(file, write_data, rank == 0 ? 4 : 0, MPI_SHORT, MPI_STATUS_IGNORE));
    close_file(&file);
    check_alternating_pairs(second.etype, second.filetype);
    REQUIRE_OK(MPI_Type_free(&second.etype));
    REQUIRE_OK(MPI_Type_free(&second.filetype));
    CHECK_FILE("data", image, sizeof image);
}

TEST(a_view_is_saved_and_restored_many_times, SINGLE_NODE)
{
    MPI_File file = open_file("data", CREATE);
    MPI_Datatype pair = make_contiguous(2, MPI_SHORT);
    set_view(file, 2, pair, make_vector(2, 1, 2, pair));
    for (int round = 0; round < 1100; round++) {
        struct view view = get_view(file);
        set_view(file, view.displacement, view.etype, view.filetype);
        if (round % 100 == 0)
            check_alternating_pairs(view.etype, view.filetype);
        REQUIRE_OK(MPI_Type_free(&view.etype));
        REQUIRE_OK(MPI_Type_free(&view.filetype));
    }
    close_file(&file);
}

TEST(set_view_resets_the_pointer, NO_REQUIREMENTS)
{
    static const char *const datareps[] = {"external32", "internal", "native"};
    MPI_File file = open_file("data", CREATE);
    EACH (datarep, datareps) {
        REQUIRE_OK(MPI_File_seek(file, 9, MPI_SEEK_SET));
        REQUIRE_OK(MPI_File_set_view(file, 40 + rank, MPI_INT, MPI_INT, *datarep, MPI_INFO_NULL));
        struct view view = get_view(file);
        CHECK_EQ(get_position(file), 0);
        CHECK_EQ(view.displacement, 40 + rank);
        CHECK_STRING(view.datarep, *datarep);
    }
    close_file(&file);
}

/* The next two tests use a view that skips 10 bytes and then selects three shorts out of every seven. */
static MPI_File open_sparse_view()
{
    MPI_File file = open_file("data", CREATE);
    set_view(file, 10, MPI_SHORT, make_resized(make_contiguous(3, MPI_SHORT), 14));
    return file;
}

static MPI_Offset get_byte_offset(MPI_Offset etype)
{
    return 10 + etype / 3 * 14 + etype % 3 * 2;
}

TEST(byte_offsets_skip_holes, NO_REQUIREMENTS)
{
    MPI_File file = open_sparse_view();
    for (MPI_Offset etype = 0, byte; etype < (MPI_Offset)1 << 40; etype += 1 + etype / 2) {
        REQUIRE_OK(MPI_File_get_byte_offset(file, etype, &byte));
        CHECK_EQ(byte, get_byte_offset(etype));
    }
    close_file(&file);
}

TEST(seeks_count_visible_etypes, NO_REQUIREMENTS)
{
    MPI_File file = open_sparse_view();
    for (int size = 0; size < 42; size++) {
        MPI_Offset end = 0;
        while (get_byte_offset(end) < size)
            end++;
        set_context("file of %d bytes", size);
        REQUIRE_OK(MPI_File_set_size(file, size));
        REQUIRE_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
        CHECK_EQ(get_position(file), end);
        REQUIRE_OK(MPI_File_seek(file, 7, MPI_SEEK_CUR));
        REQUIRE_OK(MPI_File_seek(file, -3, MPI_SEEK_CUR));
        CHECK_EQ(get_position(file), end + 4);
        REQUIRE_OK(MPI_File_seek(file, -end, MPI_SEEK_END));
        CHECK_EQ(get_position(file), 0);
        wait_for_all_ranks();
    }
    close_file(&file);
}

TEST(native_extents_equal_memory_extents, NO_REQUIREMENTS)
{
    const MPI_Datatype types[] = {MPI_LONG, MPI_DOUBLE_INT, make_vector(3, 1, 5, MPI_FLOAT),
                                  make_resized(MPI_INT, 13)};
    MPI_File file = open_file("data", CREATE);
    EACH (type, types) {
        MPI_Aint lower_bound, memory_extent, file_extent;
        MPI_Type_get_extent(*type, &lower_bound, &memory_extent);
        REQUIRE_OK(MPI_File_get_type_extent(file, *type, &file_extent));
        CHECK_EQ(file_extent, memory_extent);
    }
    close_file(&file);
}
