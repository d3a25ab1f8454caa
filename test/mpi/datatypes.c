/*
 * Datatypes that the model test does not generate. The host's MPI_Pack is the reference for their type maps.
 */
#include "test/support/test.h"

enum { ELEMENT_COUNT = 3, BUFFER_SIZE = 4 * KIB };

static uint8_t *pack_elements(const uint8_t *buffer, MPI_Datatype type, int *size)
{
    uint8_t *packed = test_alloc(BUFFER_SIZE);
    *size = 0;
    REQUIRE_OK(MPI_Pack(buffer, ELEMENT_COUNT, type, packed, BUFFER_SIZE, size, MPI_COMM_SELF));
    return packed;
}

static void read_as_memory_type(MPI_File file, const uint8_t *image, MPI_Datatype type)
{
    uint8_t *read_data = make_filled(BUFFER_SIZE, UNTOUCHED), *expected = make_filled(BUFFER_SIZE, UNTOUCHED);
    int size = 0;
    REQUIRE_OK(MPI_Unpack(image, BUFFER_SIZE, &size, expected + BUFFER_SIZE / 2, ELEMENT_COUNT, type,
                          MPI_COMM_SELF));
    set_view(file, 0, MPI_BYTE, MPI_BYTE);
    CHECK_EQ(
        transfer_data(&basic_routines[1], READ, file, 0, read_data + BUFFER_SIZE / 2, ELEMENT_COUNT, type),
        size);
    CHECK_BYTES(read_data, expected, BUFFER_SIZE);
}

/* Starts a read at every byte of the first instance of the filetype. */
static void read_as_filetype(MPI_File file, const uint8_t *image, MPI_Datatype type)
{
    int size;
    const uint8_t *expected = pack_elements(image, type, &size);
    set_view(file, 0, MPI_BYTE, type);
    for (int offset = 0; offset <= size / ELEMENT_COUNT; offset++) {
        uint8_t *read_data = test_alloc(size);
        CHECK_EQ(transfer_data(&basic_routines[offset < 2], READ, file, offset, read_data, size - offset,
                               MPI_BYTE),
                 size - offset);
        CHECK_BYTES(read_data, expected + offset, size - offset);
    }
}

static void read_with_each_type(const MPI_Datatype *types, int count, bool as_filetype)
{
    const uint8_t *image = make_pattern(BUFFER_SIZE, 1);
    write_posix_file("data", image, BUFFER_SIZE);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    for (int i = 0; i < count; i++) {
        set_context("type %d", i);
        read_as_memory_type(file, image, types[i]);
        if (as_filetype)
            read_as_filetype(file, image, types[i]);
    }
    close_file(&file);
}

TEST(pairs_with_padding, NO_REQUIREMENTS)
{
    const MPI_Datatype types[] = {MPI_SHORT_INT, MPI_DOUBLE_INT,      MPI_LONG_INT,
                                  MPI_FLOAT_INT, MPI_LONG_DOUBLE_INT, MPI_2INT};
    read_with_each_type(types, ARRAY_LENGTH(types), true);
}

TEST(mixed_and_nested_structs, NO_REQUIREMENTS)
{
    MPI_Datatype inner =
        make_struct(3, (MPI_Aint[]){1, 8, 16}, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT});
    MPI_Datatype empty_type = make_contiguous(0, MPI_DOUBLE), real;
    REQUIRE_OK(MPI_Type_create_f90_real(6, MPI_UNDEFINED, &real));
    const MPI_Datatype types[] = {
        inner,
        make_vector(2, 2, 3, inner),
        make_struct(3, (MPI_Aint[]){0, 4, 40},
                    (MPI_Datatype[]){MPI_INT, empty_type, make_vector(2, 1, 2, inner)}),
        make_vector(3, 1, 2, real),
    };
    read_with_each_type(types, ARRAY_LENGTH(types), true);
}

TEST(darrays_with_several_processes_along_an_undistributed_dimension, NO_REQUIREMENTS)
{
    MPI_Datatype types[8];
    for (int i = 0; i < ARRAY_LENGTH(types); i++) {
        REQUIRE_OK(MPI_Type_create_darray(
            4, i / 2, 2, (int[]){6, 4}, (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK},
            (int[]){MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 2},
            i % 2 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, MPI_SHORT, &types[i]));
        REQUIRE_OK(MPI_Type_commit(&types[i]));
    }
    read_with_each_type(types, ARRAY_LENGTH(types), true);
    EACH (type, types)
        REQUIRE_OK(MPI_Type_free(type));
}

TEST(memory_types_with_decreasing_offsets, NO_REQUIREMENTS)
{
    const MPI_Datatype types[] = {
        make_resized(MPI_INT, -12),
        make_vector(4, 2, -3, MPI_SHORT),
        make_struct(3, (MPI_Aint[]){8, -16, 0}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_CHAR}),
        make_resized(make_vector(4, 1, ELEMENT_COUNT, MPI_INT), sizeof(int)),
    };
    read_with_each_type(types, ARRAY_LENGTH(types), false);
}

TEST(absolute_addresses, NO_REQUIREMENTS)
{
    static int global;
    int local, *heap = test_alloc(sizeof *heap), *image = test_alloc(3 * sizeof(int) * rank_count);
    MPI_Aint addresses[3];
    MPI_Get_address(&local, &addresses[0]);
    MPI_Get_address(&global, &addresses[1]);
    MPI_Get_address(heap, &addresses[2]);
    MPI_Datatype type = make_struct(3, addresses, (MPI_Datatype[]){MPI_INT, MPI_INT, MPI_INT});
    MPI_File file = open_file("data", CREATE);
    EACH (routine, access_routines) {
        local = 3 * rank, global = local + 1, *heap = local + 2;
        transfer_data(routine, WRITE, file, 12 * (MPI_Offset)rank, MPI_BOTTOM, 1, type);
        local = global = *heap = -1;
        transfer_data(routine, READ, file, 12 * (MPI_Offset)rank, MPI_BOTTOM, 1, type);
        CHECK(local == 3 * rank && global == local + 1 && *heap == local + 2,
              "%s read values that differ from those written", routine->name);
    }
    close_file(&file);
    for (int i = 0; i < 3 * rank_count; i++)
        image[i] = i;
    CHECK_FILE("data", image, 3 * sizeof(int) * rank_count);
}

TEST(write_with_overlapping_memory_type, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_write_at_all(file, 500 * (MPI_Offset)rank, "z", 1, make_vector(500, 1, 0, MPI_CHAR),
                                     MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", make_filled(500 * (size_t)rank_count, 'z'), 500 * (size_t)rank_count);
}

/* A new datatype often reuses the handle of one just freed, and must not get that type's cached layout. */
TEST(reused_handles_are_new_types, NO_REQUIREMENTS)
{
    uint8_t image[BUFFER_SIZE];
    memcpy(image, make_pattern(BUFFER_SIZE, 1), BUFFER_SIZE);
    write_posix_file("data", image, BUFFER_SIZE);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    for (int stride = 2; stride < 12; stride++) {
        MPI_Datatype type = make_vector(4, 1, stride, MPI_CHAR);
        read_as_memory_type(file, image, type);
        read_as_filetype(file, image, type);
        free_test_allocations();
    }
    close_file(&file);
}
