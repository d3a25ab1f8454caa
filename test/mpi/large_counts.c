/* MPI 4's large-count calls, and the datatypes of its large-count constructors. */
#include "test/support/test.h"

#if MPI_VERSION >= 4

enum { BLOCK_SIZE = 16, WRITE_COUNT = 11 };

static int wait_for_request(MPI_Request *request, int code)
{
    return code ? code : MPI_Wait(request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

/* Transfers one block with each routine that has an explicit offset or the individual pointer. */
#define TRANSFER_BLOCKS(verb, data)                                                                          \
    do {                                                                                                     \
        MPI_Request request;                                                                                 \
        MPI_Status *status = MPI_STATUS_IGNORE;                                                              \
        REQUIRE_OK(MPI_File_##verb##_c(file, (data)[0], BLOCK_SIZE, MPI_BYTE, status));                      \
        REQUIRE_OK(MPI_File_##verb##_all_c(file, (data)[1], BLOCK_SIZE, MPI_BYTE, status));                  \
        REQUIRE_OK(wait_for_request(&request,                                                                \
                                    MPI_File_i##verb##_c(file, (data)[2], BLOCK_SIZE, MPI_BYTE, &request))); \
        REQUIRE_OK(wait_for_request(                                                                         \
            &request, MPI_File_i##verb##_all_c(file, (data)[3], BLOCK_SIZE, MPI_BYTE, &request)));           \
        REQUIRE_OK(MPI_File_##verb##_all_begin_c(file, (data)[4], BLOCK_SIZE, MPI_BYTE));                    \
        REQUIRE_OK(MPI_File_##verb##_all_end(file, (data)[4], status));                                      \
        REQUIRE_OK(MPI_File_##verb##_at_c(file, 5L * BLOCK_SIZE, (data)[5], BLOCK_SIZE, MPI_BYTE, status));  \
        REQUIRE_OK(                                                                                          \
            MPI_File_##verb##_at_all_c(file, 6L * BLOCK_SIZE, (data)[6], BLOCK_SIZE, MPI_BYTE, status));     \
        REQUIRE_OK(wait_for_request(&request, MPI_File_i##verb##_at_c(file, 7L * BLOCK_SIZE, (data)[7],      \
                                                                      BLOCK_SIZE, MPI_BYTE, &request)));     \
        REQUIRE_OK(wait_for_request(&request, MPI_File_i##verb##_at_all_c(file, 8L * BLOCK_SIZE, (data)[8],  \
                                                                          BLOCK_SIZE, MPI_BYTE, &request))); \
        REQUIRE_OK(                                                                                          \
            MPI_File_##verb##_at_all_begin_c(file, 9L * BLOCK_SIZE, (data)[9], 2L * BLOCK_SIZE, MPI_BYTE));  \
        REQUIRE_OK(MPI_File_##verb##_at_all_end(file, (data)[9], status));                                   \
    } while (0)

TEST(offset_and_pointer_routines, NO_REQUIREMENTS)
{
    enum { SIZE = WRITE_COUNT * BLOCK_SIZE };
    uint8_t *image = make_pattern((size_t)rank_count * SIZE, 1), actual[WRITE_COUNT][BLOCK_SIZE] = {};
    uint8_t (*expected)[BLOCK_SIZE] = (void *)(image + (size_t)rank * SIZE);
    MPI_File file = open_file("data", CREATE);
    set_view(file, (MPI_Offset)rank * SIZE, MPI_BYTE, MPI_BYTE);
    TRANSFER_BLOCKS(write, expected);
    REQUIRE_OK(MPI_File_seek(file, 0, MPI_SEEK_SET));
    TRANSFER_BLOCKS(read, actual);
    CHECK_BYTES(actual, expected, SIZE);
    CHECK_CLASS(MPI_File_write_c(file, image, -((MPI_Count)1 << 32), MPI_BYTE, MPI_STATUS_IGNORE),
                MPI_ERR_COUNT);
    close_file(&file);
    CHECK_FILE("data", image, (size_t)rank_count * SIZE);
}

#define TRANSFER_SHARED_BLOCKS(verb, data)                                                                 \
    do {                                                                                                   \
        MPI_Request request;                                                                               \
        REQUIRE_OK(MPI_File_##verb##_shared_c(file, (data)[0], BLOCK_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));  \
        REQUIRE_OK(wait_for_request(                                                                       \
            &request, MPI_File_i##verb##_shared_c(file, (data)[1], BLOCK_SIZE, MPI_BYTE, &request)));      \
        REQUIRE_OK(MPI_File_##verb##_ordered_c(file, (data)[2], BLOCK_SIZE, MPI_BYTE, MPI_STATUS_IGNORE)); \
        REQUIRE_OK(MPI_File_##verb##_ordered_begin_c(file, (data)[3], BLOCK_SIZE, MPI_BYTE));              \
        REQUIRE_OK(MPI_File_##verb##_ordered_end(file, (data)[3], MPI_STATUS_IGNORE));                     \
    } while (0)

TEST(shared_pointer_routines, SHARED_COUNTER)
{
    uint8_t actual[4][BLOCK_SIZE] = {}, (*expected)[BLOCK_SIZE] = (void *)make_pattern(sizeof actual, rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data%d", rank), CREATE, MPI_INFO_NULL);
    TRANSFER_SHARED_BLOCKS(write, expected);
    REQUIRE_OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    TRANSFER_SHARED_BLOCKS(read, actual);
    CHECK_BYTES(actual, expected, sizeof actual);
    CHECK_EQ(get_file_size(file), sizeof actual);
    close_file(&file);
}

/* The library's MPI_Pack is the reference for the type map. */
static void check_type_map(const char *constructor, int code, const MPI_Datatype *created)
{
    enum { SIZE = 4 * KIB };
    uint8_t *memory = make_pattern(SIZE, 1), *expected = test_alloc(SIZE), *actual = test_alloc(SIZE);
    MPI_Count size = 0, extent;
    MPI_Aint lower, expected_extent;
    set_context("%s", constructor);
    REQUIRE_OK(code);
    MPI_Datatype type = commit_type(*created);
    REQUIRE_OK(MPI_Pack_c(memory, 2, type, expected, SIZE, &size, MPI_COMM_SELF));
    MPI_File file =
        open_on_comm(MPI_COMM_SELF, format_string("%s.%d", constructor, rank), CREATE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_write(file, memory, 2, type, MPI_STATUS_IGNORE));
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, actual, SIZE, MPI_BYTE), size);
    CHECK_BYTES(actual, expected, size);

    REQUIRE_OK(MPI_File_write_at(file, 0, memory, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_BYTE, type, "external32", MPI_INFO_NULL));
    memset(actual, 0, size);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, actual, (int)size, MPI_BYTE), size);
    CHECK_BYTES(actual, expected, size);
    REQUIRE_OK(MPI_File_get_type_extent_c(file, type, &extent));
    MPI_Type_get_extent(type, &lower, &expected_extent);
    CHECK_EQ(extent, expected_extent);
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(constructors, NO_REQUIREMENTS)
{
    const MPI_Count lengths[] = {2, 1, 3}, offsets[] = {4, 16, 40}, sizes[] = {5, 7}, subsizes[] = {2, 3},
                    starts[] = {1, 4};
    const int distributions[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, arguments[] = {3, 2},
              grid[] = {2, 3};
    const MPI_Datatype fields[] = {MPI_INT, MPI_SHORT, MPI_FLOAT};
    MPI_Datatype type;
#define CHECK_CONSTRUCTOR(name, ...) check_type_map(#name, MPI_Type_##name##_c(__VA_ARGS__, &type), &type)
    CHECK_CONSTRUCTOR(contiguous, 5, MPI_INT);
    CHECK_CONSTRUCTOR(vector, 3, 2, 5, MPI_INT);
    CHECK_CONSTRUCTOR(create_hvector, 3, 2, 28, MPI_INT);
    CHECK_CONSTRUCTOR(indexed, 3, lengths, offsets, MPI_INT);
    CHECK_CONSTRUCTOR(create_hindexed, 3, lengths, offsets, MPI_INT);
    CHECK_CONSTRUCTOR(create_indexed_block, 3, 2, offsets, MPI_INT);
    CHECK_CONSTRUCTOR(create_hindexed_block, 3, 2, offsets, MPI_INT);
    CHECK_CONSTRUCTOR(create_struct, 3, lengths, offsets, fields);
    CHECK_CONSTRUCTOR(create_resized, MPI_INT, 0, 12);
    CHECK_CONSTRUCTOR(create_subarray, 2, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_INT);
    CHECK_CONSTRUCTOR(create_darray, 6, 4, 2, sizes, distributions, arguments, grid, MPI_ORDER_C, MPI_INT);
}

TEST(counts_above_int_max, NO_REQUIREMENTS)
{
    const MPI_Count count = (MPI_Count)5 << 30;
    MPI_Datatype filetype;
    MPI_Offset byte;
    MPI_Count extent;
    REQUIRE_OK(MPI_Type_vector_c(2, count, count + 3, MPI_BYTE, &filetype));
    MPI_File file = open_file("data", CREATE);
    set_view(file, 0, MPI_BYTE, commit_type(filetype));
    REQUIRE_OK(MPI_File_get_byte_offset(file, count + 1, &byte));
    CHECK_EQ(byte, count + 4);
    REQUIRE_OK(MPI_File_get_type_extent_c(file, filetype, &extent));
    CHECK_EQ(extent, 2 * count + 3);
    close_file(&file);
}

static int negate_ints(void *memory, MPI_Datatype, MPI_Count count, void *file_data, MPI_Offset position,
                       void *)
{
    for (MPI_Count i = 0; i < count; i++)
        ((int *)file_data)[i] = -((int *)memory)[position + i];
    return MPI_SUCCESS;
}

static int get_int_extent(MPI_Datatype, MPI_Aint *extent, void *)
{
    *extent = sizeof(int);
    return MPI_SUCCESS;
}

TEST(registered_representation, NO_REQUIREMENTS)
{
    const int data[] = {1, 2, 3}, expected[] = {-1, -2, -3};
    REQUIRE_OK(
        MPI_Register_datarep_c("negated", MPI_CONVERSION_FN_NULL_C, negate_ints, get_int_extent, nullptr));
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "negated", MPI_INFO_NULL));
    REQUIRE_OK(MPI_File_write_all(file, data, rank == 0 ? 3 : 0, MPI_INT, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", expected, sizeof expected);
}

#endif
