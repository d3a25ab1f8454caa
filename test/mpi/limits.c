/* Datatypes at and beyond the documented nesting limit. */
#include "test/support/test.h"

enum { MAX_NESTING = 10000 };

/* Returns a datatype that is `level_count` constructors deep and selects bytes 0 and 2. */
static MPI_Datatype make_nested_type(int level_count)
{
    MPI_Datatype type = make_vector(2, 1, 2, MPI_BYTE);
    for (int level = 1; level < level_count; level++)
        type = level % 2 ? make_struct(1, (MPI_Aint[]){0}, &type) : make_contiguous(1, type);
    return type;
}

TEST(nesting_up_to_the_limit_works, NO_REQUIREMENTS)
{
    MPI_Datatype type = make_nested_type(MAX_NESTING);
    MPI_File file = open_file("data", CREATE);
    set_view(file, 0, MPI_BYTE, type);
    REQUIRE_OK(MPI_File_write_all(file, "a-b", rank == 0, type, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", "a\0b", 3);
}

/* Members alternate between 4 and 8 bytes, 16 bytes apart, and are added at the back or at the front. */
static MPI_Datatype make_incremental_struct(int member_count, bool at_front)
{
    MPI_Datatype type = MPI_INT32_T;
    for (int i = 1; i < member_count; i++) {
        MPI_Datatype member = i % 2 ? MPI_INT64_T : MPI_INT32_T;
        type = at_front ? make_struct(2, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){member, type})
                        : make_struct(2, (MPI_Aint[]){0, 16L * i}, (MPI_Datatype[]){type, member});
    }
    return type;
}

TEST(a_struct_may_be_built_one_member_at_a_time, NO_REQUIREMENTS)
{
    enum { MEMBER_COUNT = 1201, SIZE = 16 * MEMBER_COUNT };
    for (int variant = 0; variant < 4; variant++) {
        bool at_front = variant % 2, is_external = variant / 2;
        MPI_Datatype type = make_incremental_struct(MEMBER_COUNT, at_front);
        uint8_t *data = make_pattern(SIZE, variant), *expected = test_alloc(SIZE);
        for (int i = 0; i < MEMBER_COUNT; i++)
            for (int byte = 0, length = i % 2 ? 8 : 4; byte < length; byte++)
                expected[16 * i + byte] = data[16 * i + (is_external ? length - 1 - byte : byte)];
        const char *name = make_filename();
        MPI_File file = open_file(name, CREATE);
        REQUIRE_OK(
            MPI_File_set_view(file, 0, type, type, is_external ? "external32" : "native", MPI_INFO_NULL));
        REQUIRE_OK(MPI_File_write_all(file, data, rank == 0, type, MPI_STATUS_IGNORE));
        close_file(&file);
        CHECK_FILE(name, expected, SIZE - 12);
    }
}

TEST(deeper_nesting_is_rejected, NO_REQUIREMENTS)
{
    static const int depths[] = {MAX_NESTING + 1, MAX_NESTING + 1000};
    char data[] = "a-b";
    MPI_File file = open_file("data", CREATE);
    EACH (depth, depths) {
        MPI_Datatype type = make_nested_type(*depth);
        set_context("%d levels", *depth);
        CHECK_CLASS(MPI_File_set_view(file, 0, MPI_BYTE, type, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
        EACH (routine, basic_routines)
            CHECK_CLASS(try_transfer(routine, WRITE, file, 0, data, 1, type, nullptr), MPI_ERR_TYPE);
    }
    REQUIRE_OK(MPI_File_write_all(file, data, rank == 0 ? 3 : 0, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", data, 3);
}
