/* The external32 representation, compared with bytes derived from the standard's tables. */
#include "test/support/test.h"

#include <float.h>
#include <math.h>
#include <wchar.h>

struct sample {
    const char *name;
    MPI_Datatype type;
    const void *value;
    const char *hex;
};

#define SAMPLE(type, c_type, hex, ...) {#type, type, (const c_type[]){__VA_ARGS__}, hex}

static void check_hex(const char *name, const char *expected)
{
    size_t size;
    const uint8_t *bytes = read_posix_file(name, &size);
    char *hex = test_alloc(2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    CHECK_STRING(hex, expected);
}

static void set_external32_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype,
                                MPI_Datatype filetype)
{
    REQUIRE_OK(MPI_File_set_view(file, displacement, etype, filetype, "external32", MPI_INFO_NULL));
}

static MPI_Aint get_file_extent(MPI_File file, MPI_Datatype type)
{
    MPI_Aint extent;
    REQUIRE_OK(MPI_File_get_type_extent(file, type, &extent));
    return extent;
}

/* Compares values, not bytes: an x87 long double has six bytes of padding. */
static void check_value(const struct sample *sample, const void *actual)
{
    int size;
    MPI_Type_size(sample->type, &size);
    if (!strstr(sample->name, "LONG_DOUBLE")) {
        CHECK_BYTES(actual, sample->value, size);
        return;
    }
    const long double *actual_values = actual, *expected_values = sample->value;
    for (size_t i = 0; i < size / sizeof *actual_values; i++)
        CHECK(actual_values[i] == expected_values[i] &&
                  !signbit(actual_values[i]) == !signbit(expected_values[i]),
              "read %La, expected %La", actual_values[i], expected_values[i]);
}

static void check_samples(const struct sample *samples, int count)
{
    for (const struct sample *sample = samples + rank; sample < samples + count; sample += rank_count) {
        const char *name = format_string("sample%d", (int)(sample - samples));
        void *read_data = make_filled(64, UNTOUCHED);
        set_context("%s as %s", sample->name, sample->hex);
        MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
        set_external32_view(file, 0, sample->type, sample->type);
        CHECK_EQ(get_file_extent(file, sample->type), strlen(sample->hex) / 2);
        REQUIRE_OK(MPI_File_write(file, sample->value, 1, sample->type, MPI_STATUS_IGNORE));
        CHECK_EQ(get_position(file), 1);
        REQUIRE_OK(MPI_File_read_at(file, 0, read_data, 1, sample->type, MPI_STATUS_IGNORE));
        REQUIRE_OK(MPI_File_close(&file));
        check_value(sample, read_data);
        check_hex(name, sample->hex);
    }
}

TEST(c_integers, NO_REQUIREMENTS)
{
    const struct sample samples[] = {
        SAMPLE(MPI_BYTE, uint8_t, "a5", 0xa5),
        SAMPLE(MPI_PACKED, uint8_t, "5a", 0x5a),
        SAMPLE(MPI_CHAR, char, "41", 'A'),
        SAMPLE(MPI_SIGNED_CHAR, signed char, "fb", -5),
        SAMPLE(MPI_UNSIGNED_CHAR, unsigned char, "c8", 200),
        SAMPLE(MPI_WCHAR, wchar_t, "20ac", 0x20ac),
        SAMPLE(MPI_WCHAR, wchar_t, "fb01", 0xfb01),
        SAMPLE(MPI_SHORT, short, "fed4", -300),
        SAMPLE(MPI_UNSIGNED_SHORT, unsigned short, "ea60", 60000),
        SAMPLE(MPI_INT, int, "fffe7960", -100000),
        SAMPLE(MPI_UNSIGNED, unsigned, "b2d05e00", 3000000000U),
        SAMPLE(MPI_LONG, long, "7fffffff", INT32_MAX),
        SAMPLE(MPI_LONG, long, "80000000", INT32_MIN),
        SAMPLE(MPI_UNSIGNED_LONG, unsigned long, "ffffffff", UINT32_MAX),
        SAMPLE(MPI_LONG_LONG, long long, "ffffff172b5af000", -1000000000000),
        SAMPLE(MPI_UNSIGNED_LONG_LONG, unsigned long long, "f1e2d3c4b5a69788", 0xf1e2d3c4b5a69788U),
        SAMPLE(MPI_C_BOOL, bool, "01", true),
        SAMPLE(MPI_CXX_BOOL, bool, "01", true),
        SAMPLE(MPI_INT8_T, int8_t, "80", INT8_MIN),
        SAMPLE(MPI_INT16_T, int16_t, "1234", 0x1234),
        SAMPLE(MPI_INT32_T, int32_t, "12345678", 0x12345678),
        SAMPLE(MPI_INT64_T, int64_t, "123456789abcdef0", 0x123456789abcdef0),
        SAMPLE(MPI_UINT8_T, uint8_t, "fe", 0xfe),
        SAMPLE(MPI_UINT16_T, uint16_t, "fedc", 0xfedc),
        SAMPLE(MPI_UINT32_T, uint32_t, "fedcba98", 0xfedcba98),
        SAMPLE(MPI_UINT64_T, uint64_t, "fedcba9876543210", 0xfedcba9876543210U),
        SAMPLE(MPI_AINT, MPI_Aint, "fffffffffffffff7", -9),
        SAMPLE(MPI_OFFSET, MPI_Offset, "0000010000000002", 0x10000000002),
        SAMPLE(MPI_COUNT, MPI_Count, "0000020000000003", 0x20000000003),
    };
    check_samples(samples, ARRAY_LENGTH(samples));
}

#define QUAD(leading_16_digits) leading_16_digits "0000000000000000"

TEST(c_reals, NO_REQUIREMENTS)
{
    const struct sample samples[] = {
        SAMPLE(MPI_FLOAT, float, "3dcccccd", 0.1F),
        SAMPLE(MPI_DOUBLE, double, "bfb999999999999a", -0.1),
        SAMPLE(MPI_LONG_DOUBLE, long double, QUAD("4001c00000000000"), 7),
        SAMPLE(MPI_LONG_DOUBLE, long double, QUAD("8000000000000000"), -0.0L),
        SAMPLE(MPI_LONG_DOUBLE, long double, QUAD("ffff000000000000"), -INFINITY),
#if LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113
        SAMPLE(MPI_LONG_DOUBLE, long double, "3fff123456789abcdef2000000000000", 0x1.123456789abcdef2p0L),
        SAMPLE(MPI_LONG_DOUBLE, long double, QUAD("7ffe800000000000"), 0x1.8p16383L),
        SAMPLE(MPI_LONG_DOUBLE, long double, QUAD("0000400000000000"), 0x1p-16384L),
#endif
        SAMPLE(MPI_C_FLOAT_COMPLEX, float, "40400000bf400000", 3, -0.75F),
        SAMPLE(MPI_CXX_FLOAT_COMPLEX, float, "40400000bf400000", 3, -0.75F),
        SAMPLE(MPI_C_DOUBLE_COMPLEX, double, "4008000000000000bfe8000000000000", 3, -0.75),
        SAMPLE(MPI_CXX_DOUBLE_COMPLEX, double, "4008000000000000bfe8000000000000", 3, -0.75),
        SAMPLE(MPI_C_LONG_DOUBLE_COMPLEX, long double, QUAD("4000800000000000") QUAD("bffe800000000000"), 3,
               -0.75),
        SAMPLE(MPI_CXX_LONG_DOUBLE_COMPLEX, long double, QUAD("4000800000000000") QUAD("bffe800000000000"), 3,
               -0.75),
    };
    check_samples(samples, ARRAY_LENGTH(samples));
}

#if OMPI_BUILD_FORTRAN_BINDINGS || defined(MPICH)
TEST(fortran_types, NO_REQUIREMENTS)
{
    MPI_Datatype integer9, real15, complex6;
    REQUIRE_OK(MPI_Type_create_f90_integer(9, &integer9));
    REQUIRE_OK(MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real15));
    REQUIRE_OK(MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &complex6));
    const struct sample samples[] = {
        SAMPLE(MPI_CHARACTER, char, "7a", 'z'),
        SAMPLE(MPI_LOGICAL, MPI_Fint, "00000001", 1),
        SAMPLE(MPI_INTEGER, MPI_Fint, "ffffff85", -123),
        SAMPLE(MPI_INTEGER1, int8_t, "85", -123),
        SAMPLE(MPI_INTEGER2, int16_t, "ff85", -123),
        SAMPLE(MPI_INTEGER4, int32_t, "ffffff85", -123),
        SAMPLE(MPI_INTEGER8, int64_t, "ffffffffffffff85", -123),
        SAMPLE(MPI_REAL, float, "41200000", 10),
        SAMPLE(MPI_REAL4, float, "41200000", 10),
        SAMPLE(MPI_REAL8, double, "4024000000000000", 10),
        SAMPLE(MPI_DOUBLE_PRECISION, double, "4024000000000000", 10),
        SAMPLE(MPI_COMPLEX, float, "412000003f000000", 10, 0.5F),
        SAMPLE(MPI_COMPLEX8, float, "412000003f000000", 10, 0.5F),
        SAMPLE(MPI_COMPLEX16, double, "40240000000000003fe0000000000000", 10, 0.5),
        SAMPLE(MPI_DOUBLE_COMPLEX, double, "40240000000000003fe0000000000000", 10, 0.5),
        SAMPLE(MPI_2INTEGER, MPI_Fint, "0000000100000002", 1, 2),
        SAMPLE(MPI_2REAL, float, "412000003f000000", 10, 0.5F),
        SAMPLE(MPI_2DOUBLE_PRECISION, double, "40240000000000003fe0000000000000", 10, 0.5),
#if defined(__x86_64__) && OMPI_HAVE_FORTRAN_REAL16
        /* Fortran's REAL*16 is IEEE binary128, unlike C's long double. */
        SAMPLE(MPI_REAL16, __float128, QUAD("4002400000000000"), 10),
        SAMPLE(MPI_COMPLEX32, __float128, QUAD("4002400000000000") QUAD("3ffe000000000000"), 10, 0.5),
#endif
#ifdef MPICH
        SAMPLE(MPI_LOGICAL16, __int128, "00000000000000000000000000000001", 1),
        SAMPLE(MPI_COMPLEX4, uint16_t, "49003800", 0x4900, 0x3800),
#endif
        SAMPLE(integer9, int32_t, "ffffff85", -123),
        SAMPLE(real15, double, "4024000000000000", 10),
        SAMPLE(complex6, float, "412000003f000000", 10, 0.5F),
    };
    check_samples(samples, ARRAY_LENGTH(samples));
}
#endif

TEST(pair_types_are_stored_without_padding, NO_REQUIREMENTS)
{
    static const struct {
        long value;
        int index;
    } longs[2] = {{-2, 1}, {3, 4}};
    static const struct {
        short value;
        int index;
    } shorts[1] = {{5, 6}};
    MPI_File file = open_file("data", CREATE);
    set_external32_view(file, 0, MPI_BYTE, MPI_BYTE);
    REQUIRE_OK(MPI_File_write_all(file, longs, rank == 0 ? 2 : 0, MPI_LONG_INT, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_write_all(file, shorts, rank == 0, MPI_SHORT_INT, MPI_STATUS_IGNORE));
    close_file(&file);
    check_hex("data", "fffffffe000000010000000300000004000500000006");
}

TEST(strides_scale_and_byte_displacements_do_not, NO_REQUIREMENTS)
{
    MPI_Datatype hvector, subarray;
    MPI_Offset byte;
    REQUIRE_OK(MPI_Type_create_hvector(3, 1, 16, MPI_LONG, &hvector));
    REQUIRE_OK(MPI_Type_create_subarray(2, (int[]){3, 5}, (int[]){2, 2}, (int[]){1, 2}, MPI_ORDER_C, MPI_LONG,
                                        &subarray));
    subarray = commit_type(subarray);
    MPI_File file = open_file("data", CREATE);
    set_external32_view(file, 100, MPI_LONG, subarray);
    CHECK_EQ(get_file_extent(file, make_vector(3, 1, 2, MPI_LONG)), 20);
    CHECK_EQ(get_file_extent(file, commit_type(hvector)), 36);
    CHECK_EQ(get_file_extent(file, make_resized(MPI_LONG, 24)), 24);
    CHECK_EQ(get_file_extent(file, subarray), 60);
    REQUIRE_OK(MPI_File_get_byte_offset(file, 6, &byte));
    CHECK_EQ(byte, 100 + 60 + 4 * 12);
    REQUIRE_OK(MPI_File_set_size(file, 100 + 60));
    REQUIRE_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQ(get_position(file), 4);
    close_file(&file);
}

#ifdef OPEN_MPI
/* Only Fortran still has names for MPI_LB and MPI_UB. */
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#define LB_MARKER ((MPI_Datatype) & ompi_mpi_lb)
#define UB_MARKER ((MPI_Datatype) & ompi_mpi_ub)
#elifdef MPI_LB
#define LB_MARKER MPI_LB
#define UB_MARKER MPI_UB
#endif

#ifdef LB_MARKER
static MPI_Datatype make_type_with_markers(int lb_count, int ub_count)
{
    MPI_Datatype type, types[] = {LB_MARKER, MPI_LONG, UB_MARKER};
    REQUIRE_OK(
        MPI_Type_create_struct(3, (int[]){lb_count, 1, ub_count}, (MPI_Aint[]){2, 8, 32}, types, &type));
    return commit_type(type);
}

TEST(lb_and_ub_markers_set_bounds, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    set_external32_view(file, 0, MPI_BYTE, MPI_BYTE);
    CHECK_EQ(get_file_extent(file, make_type_with_markers(1, 1)), 30);
    CHECK_EQ(get_file_extent(file, make_type_with_markers(1, 0)), 10);
    CHECK_EQ(get_file_extent(file, make_type_with_markers(0, 1)), 24);
    CHECK_EQ(get_file_extent(file, make_contiguous(3, make_type_with_markers(1, 1))), 90);
    close_file(&file);
}
#endif

TEST(nonzero_values_are_true, NO_REQUIREMENTS)
{
    uint8_t flags[4];
    write_posix_file("data", "\0\1\2\377", 4);
    MPI_File file = open_file("data", MPI_MODE_RDONLY);
    set_external32_view(file, 0, MPI_BYTE, MPI_BYTE);
    REQUIRE_OK(MPI_File_read_at(file, 0, flags, 4, MPI_C_BOOL, MPI_STATUS_IGNORE));
    CHECK_BYTES(flags, "\0\1\1\1", 4);
#if !defined(OPEN_MPI) || OMPI_HAVE_FORTRAN_INTEGER8
    int logical;
    REQUIRE_OK(MPI_File_read_at(file, 0, &logical, 1, MPI_LOGICAL, MPI_STATUS_IGNORE));
    CHECK_EQ(logical, 1);
#endif
    close_file(&file);
}

/* Uses enough 15-byte records that any conversion buffer ends inside a record. */
TEST(records_span_conversion_buffers, NO_REQUIREMENTS)
{
    struct item {
        char tag;
        long id;
        double mass;
        short kind;
    };
    const MPI_Datatype fields[] = {MPI_CHAR, MPI_LONG, MPI_DOUBLE, MPI_SHORT};
    const MPI_Aint offsets[] = {0, offsetof(struct item, id), offsetof(struct item, mass),
                                offsetof(struct item, kind)};
    MPI_Datatype type = make_resized(make_struct(4, offsets, fields), sizeof(struct item));
    int count = get_large_size() / 12;
    struct item *write_data = test_alloc(count * sizeof *write_data),
                *read_data = test_alloc(count * sizeof *read_data);
    uint8_t *image = test_alloc((size_t)15 * count * rank_count);
    for (int i = 0; i < count; i++)
        write_data[i].tag = 'r', write_data[i].id = i % 251, write_data[i].mass = -2,
        write_data[i].kind = (short)rank;
    for (int i = 0; i < count * rank_count; i++)
        memcpy(image + (size_t)15 * i, (uint8_t[15]){'r', [4] = i % count % 251, 0xc0, [14] = i / count}, 15);
    EACH (routine, basic_routines) {
        const char *name = make_filename();
        MPI_File file = open_file(name, CREATE);
        set_context("%s", routine->name);
        set_external32_view(file, (MPI_Offset)15 * count * rank, MPI_BYTE, MPI_BYTE);
        transfer_data(routine, WRITE, file, 0, write_data, count, type);
        transfer_data(routine, READ, file, 0, memset(read_data, 0, count * sizeof *read_data), count, type);
        CHECK_BYTES(read_data, write_data, count * sizeof *read_data);
        close_file(&file);
        CHECK_FILE(name, image, (size_t)15 * count * rank_count);
    }
}

TEST(out_of_range_values_are_errors, NO_REQUIREMENTS)
{
    const struct sample samples[] = {
        SAMPLE(MPI_LONG, long, "", INT32_MAX + 1L),
        SAMPLE(MPI_LONG, long, "", INT32_MIN - 1L),
        SAMPLE(MPI_UNSIGNED_LONG, unsigned long, "", UINT32_MAX + 1UL),
        SAMPLE(MPI_WCHAR, wchar_t, "", 0x1f600),
    };
    long zero = 0;
    MPI_File file = open_file("data", CREATE);
    EACH (sample, samples) {
        set_external32_view(file, 0, sample->type, sample->type);
        EACH (routine, basic_routines) {
            /* The other ranks' values are in range: their calls may fail too, but must not hang. */
            bool has_invalid_value = rank == rank_count - 1;
            set_context("%s, %s", sample->name, routine->name);
            int code =
                try_transfer(routine, WRITE, file, rank, has_invalid_value ? (void *)sample->value : &zero, 1,
                             sample->type, nullptr);
            if (has_invalid_value || code != MPI_SUCCESS)
                CHECK_CLASS(code, MPI_ERR_CONVERSION);
            transfer_data(routine, WRITE, file, rank, &zero, 1, sample->type);
        }
    }
    close_file(&file);
}

/* Sluice preallocates blocks before a large write, which extends the file. */
TEST(failed_conversion_does_not_extend_the_file, SINGLE_NODE)
{
    enum { COUNT = MIB };
    long *values = test_alloc(COUNT * sizeof *values);
    values[COUNT / 4] = 1L << 40;
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data%d", rank), CREATE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    CHECK_CLASS(try_transfer(access_routines, WRITE, file, 0, values, COUNT, MPI_LONG, nullptr),
                MPI_ERR_CONVERSION);
    CHECK(get_file_size(file) <= COUNT, "the file extends past the value that failed to convert");
    close_file(&file);
}
