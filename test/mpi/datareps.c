/* The "internal" data representation and user-defined ones. */
#include "test/support/test.h"

/* "packed24" stores an int in three bytes, least significant first, XORed with a key. */
enum { PACKED_SIZE = 3, TOO_LARGE = 1 << 24 };
static int xor_key = 0x5a5a5a;

/* Returns element `index` of `buffer`. In these tests, `type` is one int with an arbitrary extent. */
static int *get_element(void *buffer, MPI_Datatype type, MPI_Offset index)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    return (int *)((char *)buffer + index * extent);
}

static int encode_ints(void *buffer, MPI_Datatype type, int count, void *file_buffer, MPI_Offset start_index,
                       void *state)
{
    uint8_t *byte = file_buffer;
    for (int i = 0; i < count; i++) {
        int value = *get_element(buffer, type, start_index + i);
        if (value >= TOO_LARGE)
            return MPI_ERR_OTHER;
        for (int k = 0; k < PACKED_SIZE; k++)
            *byte++ = (uint8_t)((value ^ *(int *)state) >> 8 * k);
    }
    return MPI_SUCCESS;
}

static int decode_ints(void *buffer, MPI_Datatype type, int count, void *file_buffer, MPI_Offset start_index,
                       void *state)
{
    const uint8_t *byte = file_buffer;
    for (int i = 0; i < count; i++, byte += PACKED_SIZE)
        *get_element(buffer, type, start_index + i) =
            (byte[0] | byte[1] << 8 | byte[2] << 16) ^ *(int *)state;
    return MPI_SUCCESS;
}

static int get_file_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = type == MPI_INT && state ? PACKED_SIZE : type == MPI_INT ? (int)sizeof(int) : 1;
    return MPI_SUCCESS;
}

static MPI_File open_strided(const char *name, const char *datarep)
{
    MPI_File file = open_file(name, CREATE);
    REQUIRE_OK(MPI_File_set_view(file, PACKED_SIZE * (MPI_Offset)rank, MPI_INT,
                                 make_vector(2, 1, rank_count, MPI_INT), datarep, MPI_INFO_NULL));
    return file;
}

static void check_conversion_round_trip(const struct access_routine *routine, int count, int spacing)
{
    MPI_Datatype type = spacing == 1 ? MPI_INT : make_resized(MPI_INT, spacing * (MPI_Aint)sizeof(int));
    size_t span = sizeof(int) * count * spacing, size = (size_t)PACKED_SIZE * count * rank_count;
    int *write_data = test_alloc(span), *read_data = test_alloc(span),
        *values = test_alloc(sizeof(int) * count * rank_count);
    uint8_t *image = test_alloc(size);
    const char *name = make_filename();
    for (int i = 0; i < count; i++)
        *get_element(write_data, type, i) = rank * count + i;
    set_context("%s, %d ints, spacing %d", routine->name, count, spacing);

    MPI_File file = open_file(name, CREATE);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "packed24", MPI_INFO_NULL));
    CHECK_EQ(transfer_data(routine, WRITE, file, (MPI_Offset)rank * count, write_data, count, type),
             count * sizeof(int));
    CHECK_EQ(transfer_data(routine, READ, file, (MPI_Offset)rank * count, read_data, count, type),
             count * sizeof(int));
    CHECK_BYTES(read_data, write_data, span);
    close_file(&file);

    for (int i = 0; i < count * rank_count; i++)
        values[i] = i;
    encode_ints(values, MPI_INT, count * rank_count, image, 0, &xor_key);
    CHECK_FILE(name, image, size);
    free_test_allocations();
}

TEST(user_functions_convert, NO_REQUIREMENTS)
{
    REQUIRE_OK(MPI_Register_datarep("packed24", decode_ints, encode_ints, get_file_extent, &xor_key));
    EACH (routine, access_routines)
        check_conversion_round_trip(routine, 50, 2);
    EACH (routine, basic_routines)
        check_conversion_round_trip(routine, get_large_size() / PACKED_SIZE, 1 + routine->collective);
}

TEST(user_extents_determine_the_view, NO_REQUIREMENTS)
{
    MPI_Aint extent;
    MPI_Offset byte;
    REQUIRE_OK(MPI_Register_datarep("custom_extent", decode_ints, encode_ints, get_file_extent, &xor_key));
    MPI_File file = open_strided("data", "custom_extent");
    REQUIRE_OK(MPI_File_get_type_extent(file, make_vector(4, 1, 2, MPI_INT), &extent));
    CHECK_EQ(extent, 7 * PACKED_SIZE);
    REQUIRE_OK(MPI_File_get_byte_offset(file, 1, &byte));
    CHECK_EQ(byte, PACKED_SIZE * (rank + rank_count));
    close_file(&file);
}

TEST(failing_function_is_a_conversion_error, NO_REQUIREMENTS)
{
    int invalid_value = TOO_LARGE, valid_value = 7, read_data = 0;
    REQUIRE_OK(MPI_Register_datarep("range_checked", decode_ints, encode_ints, get_file_extent, &xor_key));
    MPI_File file = open_strided("data", "range_checked");
    EACH (routine, access_routines)
        CHECK_CLASS(try_transfer(routine, WRITE, file, 0, &invalid_value, 1, MPI_INT, nullptr),
                    MPI_ERR_CONVERSION);
    transfer_data(access_routines, WRITE, file, 0, &valid_value, 1, MPI_INT);
    transfer_data(access_routines, READ, file, 0, &read_data, 1, MPI_INT);
    CHECK_EQ(read_data, valid_value);
    close_file(&file);
}

static int query_file_size(void *, MPI_Datatype, int, void *, MPI_Offset, void *file)
{
    MPI_Offset size;
    return MPI_File_get_size(*(MPI_File *)file, &size);
}

TEST(reentrant_conversion_function_does_not_deadlock, NO_REQUIREMENTS)
{
    static MPI_File file;
    REQUIRE_OK(
        MPI_Register_datarep("reentrant", MPI_CONVERSION_FN_NULL, query_file_size, get_file_extent, &file));
    file = open_strided("data", "reentrant");
    REQUIRE_OK(MPI_File_set_atomicity(file, true));
    CHECK_CLASS(try_transfer(access_routines, WRITE, file, 0, &xor_key, 1, MPI_INT, nullptr),
                MPI_ERR_CONVERSION);
    close_file(&file);
}

static int write_other_file(void *buffer, MPI_Datatype type, int count, void *file_buffer,
                            MPI_Offset start_index, void *file)
{
    MPI_Request request;
    REQUIRE_OK(MPI_File_iwrite_at(*(MPI_File *)file, 0, test_alloc(MIB), MIB, MPI_BYTE, &request));
    REQUIRE_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return encode_ints(buffer, type, count, file_buffer, start_index, &xor_key);
}

TEST(conversion_function_may_access_another_file, NO_REQUIREMENTS)
{
    static MPI_File other;
    REQUIRE_OK(
        MPI_Register_datarep("nested_io", MPI_CONVERSION_FN_NULL, write_other_file, get_file_extent, &other));
    other = open_on_comm(MPI_COMM_SELF, format_string("other%d", rank), CREATE, MPI_INFO_NULL);
    MPI_File file = open_strided("data", "nested_io");
    REQUIRE_OK(MPI_File_write_all_begin(file, &xor_key, 1, MPI_INT));
    REQUIRE_OK(MPI_File_write_all_end(file, &xor_key, MPI_STATUS_IGNORE));
    CHECK_EQ(get_file_size(other), MIB);
    close_file(&file);
    REQUIRE_OK(MPI_File_close(&other));
}

#ifdef MPI_INTEGER8
static int get_f90_extent(MPI_Datatype type, MPI_Aint *extent, void *types)
{
    const MPI_Datatype *f90_types = types;
    *extent = type == f90_types[0] ? 7 : type == f90_types[1] ? 5 : 1;
    return MPI_SUCCESS;
}

TEST(extent_function_receives_f90_type_handles, NO_REQUIREMENTS)
{
    static MPI_Datatype types[2];
    MPI_Aint extents[2];
    REQUIRE_OK(MPI_Type_create_f90_integer(9, &types[0]));
    REQUIRE_OK(MPI_Type_create_f90_integer(8, &types[1]));
    REQUIRE_OK(
        MPI_Register_datarep("kinds", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, get_f90_extent, types));
    MPI_File file = open_strided("data", "kinds");
    REQUIRE_OK(MPI_File_get_type_extent(file, make_contiguous(2, types[0]), &extents[0]));
    REQUIRE_OK(MPI_File_get_type_extent(file, types[1], &extents[1]));
    CHECK_EQ(extents[0], 14);
    CHECK_EQ(extents[1], 5);
    close_file(&file);
}
#endif

TEST(null_functions_copy, NO_REQUIREMENTS)
{
    int *values = (int *)make_pattern(rank_count * sizeof(int), 1), read_data = 0;
    REQUIRE_OK(MPI_Register_datarep("identity", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                                    get_file_extent, nullptr));
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "identity", MPI_INFO_NULL));
    REQUIRE_OK(MPI_File_write_at_all(file, rank, values + rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_read_at(file, rank, &read_data, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(read_data, values[rank]);
    close_file(&file);
    CHECK_FILE("data", values, rank_count * sizeof(int));
}

TEST(duplicate_names_are_rejected, NO_REQUIREMENTS)
{
    static const char *const names[] = {"duplicate", "native", "internal", "external32"};
    REQUIRE_OK(MPI_Register_datarep(names[0], decode_ints, encode_ints, get_file_extent, &xor_key));
    EACH (name, names)
        CHECK_CLASS(MPI_Register_datarep(*name, decode_ints, encode_ints, get_file_extent, &xor_key),
                    MPI_ERR_DUP_DATAREP);
}

TEST(internal_returns_what_was_written, NO_REQUIREMENTS)
{
    long *values = (long *)make_pattern(sizeof(long) * 10 * rank_count, 1),
         *read_data = test_alloc(sizeof(long) * 10 * rank_count);
    for (int i = 0; i < 10 * rank_count; i++)
        values[i] %= INT32_MAX;
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "internal", MPI_INFO_NULL));
    for (int i = 0; i < 10; i++)
        transfer_data(&access_routines[i], WRITE, file, i * rank_count + rank,
                      values + (ptrdiff_t)i * rank_count + rank, 1, MPI_LONG);
    synchronize_writes(file, MPI_COMM_WORLD);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, 10 * rank_count, MPI_LONG),
             sizeof(long) * 10 * rank_count);
    CHECK_BYTES(read_data, values, sizeof(long) * 10 * rank_count);
    close_file(&file);
}
