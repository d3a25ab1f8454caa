/* Invalid calls return the standard's error class, the same on all ranks, and leave the handle usable. */
#include "test/support/test.h"

/* Checks that all ranks get the same error class, for cases in which the standard does not specify one. */
#define CHECK_SAME_ERROR(call)                                                                  \
    do {                                                                                        \
        int class = get_error_class(call);                                                      \
        CHECK(is_same_on_all_ranks(class), "class %d differs between ranks: %s", class, #call); \
        CHECK(class != MPI_SUCCESS, "no error from %s", #call);                                 \
    } while (0)

static int try_open_and_close(const char *name, int mode)
{
    MPI_File file;
    int code = try_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    if (code == MPI_SUCCESS)
        REQUIRE_OK(MPI_File_close(&file));
    return code;
}

/* Also checks that the default view is still in effect and that nothing else was written. */
static void check_usable_and_close(MPI_File *file)
{
    uint8_t *image = make_pattern(rank_count, 1);
    REQUIRE_OK(MPI_File_write_at_all(*file, rank, image + rank, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(file);
    CHECK_FILE("data", image, rank_count);
}

TEST(invalid_opens, NO_REQUIREMENTS)
{
    const struct {
        const char *name;
        int mode, class;
    } cases[] = {
        {"absent", MPI_MODE_RDONLY, MPI_ERR_NO_SUCH_FILE},
        {"absent", MPI_MODE_WRONLY, MPI_ERR_NO_SUCH_FILE},
        {"absent/data", CREATE, MPI_ERR_NO_SUCH_FILE},
        {"present", CREATE | MPI_MODE_EXCL, MPI_ERR_FILE_EXISTS},
        {"present", CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE, MPI_ERR_FILE_EXISTS},
        {format_string("%0300d", 1), CREATE, MPI_ERR_BAD_FILE},
        {"absent", 0, MPI_ERR_AMODE},
        {"absent", MPI_MODE_CREATE, MPI_ERR_AMODE},
        {"absent", CREATE | MPI_MODE_RDONLY, MPI_ERR_AMODE},
        {"absent", CREATE | MPI_MODE_WRONLY, MPI_ERR_AMODE},
        {"absent", CREATE | MPI_MODE_SEQUENTIAL, MPI_ERR_AMODE},
        {"absent", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_ERR_AMODE},
        {"present", MPI_MODE_RDONLY | MPI_MODE_EXCL, MPI_ERR_AMODE},
    };
    write_posix_file("present", "kept", 4);
    EACH (test_case, cases) {
        set_context("%.20s, mode %d", test_case->name, test_case->mode);
        CHECK_CLASS(try_open_and_close(test_case->name, test_case->mode), test_case->class);
    }
    set_context("other names");
    CHECK_SAME_ERROR(try_open_and_close(".", MPI_MODE_RDONLY));
    CHECK_SAME_ERROR(try_open_and_close("present/data", CREATE));
    CHECK_SAME_ERROR(try_open_and_close("", CREATE));
    CHECK_EQ(count_directory_entries("."), 1);
    CHECK_FILE("present", "kept", 4);
}

TEST(open_that_fails_on_one_rank_fails_on_all, MULTIPLE_RANKS)
{
    write_posix_file("data", "", 0);
    CHECK_CLASS(try_open_and_close(rank == rank_count - 1 ? "absent" : "data", MPI_MODE_RDONLY),
                MPI_ERR_NO_SUCH_FILE);
    CHECK_SAME_ERROR(try_open_and_close("data", rank == rank_count - 1 ? MPI_MODE_RDONLY : MPI_MODE_RDWR));
    CHECK_SAME_ERROR(try_open_and_close("data", rank == 0 ? MPI_MODE_RDWR : 0));
}

/* error_string.sh checks the file name in the string. */
TEST(absent_file_is_reported_only_in_the_error_string, NO_REQUIREMENTS)
{
    char message[MPI_MAX_ERROR_STRING];
    int length;
    begin_stderr_capture();
    int code = try_open_and_close("not-there.dat", MPI_MODE_RDONLY);
    CHECK_EQ(count_matching_lines(end_stderr_capture(), "not-there.dat"), 0);
    CHECK_EQ(code, MPI_ERR_NO_SUCH_FILE);
    MPI_Error_string(code, message, &length);
    CHECK(strstr(message, "o such file"), "the string \"%s\" does not name the cause", message);
}

TEST(access_that_violates_the_amode, NO_REQUIREMENTS)
{
    char byte = 'x';
    MPI_File file = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    EACH (routine, access_routines)
        CHECK_CLASS(try_transfer(routine, READ, file, 0, &byte, 1, MPI_CHAR, nullptr), MPI_ERR_ACCESS);
    EACH (routine, shared_routines)
        CHECK_CLASS(try_transfer(routine, READ, file, 0, &byte, 1, MPI_CHAR, nullptr), MPI_ERR_ACCESS);
    check_usable_and_close(&file);

    file = open_file("data", MPI_MODE_RDONLY);
    EACH (routine, access_routines)
        CHECK_CLASS(try_transfer(routine, WRITE, file, 0, &byte, 1, MPI_CHAR, nullptr), MPI_ERR_READ_ONLY);
    EACH (routine, shared_routines)
        CHECK_CLASS(try_transfer(routine, WRITE, file, 0, &byte, 1, MPI_CHAR, nullptr), MPI_ERR_READ_ONLY);
    CHECK_SAME_ERROR(MPI_File_set_size(file, 0));
    CHECK_SAME_ERROR(MPI_File_preallocate(file, KIB));
    CHECK_EQ(get_position(file), 0);
    CHECK_EQ(transfer_data(&basic_routines[1], READ, file, rank, &byte, 1, MPI_CHAR), 1);
    close_file(&file);
    CHECK_FILE("data", make_pattern(rank_count, 1), rank_count);
}

TEST(offsets_out_of_range, NO_REQUIREMENTS)
{
    MPI_Offset byte;
    char data[8] = "";
    MPI_File file = open_file("data", CREATE);
    EACH (routine, access_routines) {
        set_context("%s", routine->name);
        CHECK_CLASS(try_transfer(routine, WRITE, file, -1, data, 1, MPI_CHAR, nullptr), MPI_ERR_ARG);
        CHECK_CLASS(try_transfer(routine, READ, file, -1, data, 1, MPI_CHAR, nullptr), MPI_ERR_ARG);
    }
    EACH (routine, basic_routines)
        CHECK_SAME_ERROR(try_transfer(routine, WRITE, file, INT64_MAX - 3, data, 8, MPI_CHAR, nullptr));
    REQUIRE_OK(MPI_File_seek(file, 5, MPI_SEEK_SET));
    CHECK_CLASS(MPI_File_seek(file, -6, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_seek(file, -1, MPI_SEEK_END), MPI_ERR_ARG);
    CHECK_EQ(get_position(file), 5);
    CHECK_CLASS(MPI_File_get_byte_offset(file, -1, &byte), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_preallocate(file, -1), MPI_ERR_ARG);
    check_usable_and_close(&file);
}

static int try_set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype)
{
    return MPI_File_set_view(file, displacement, etype, filetype, "native", MPI_INFO_NULL);
}

TEST(invalid_views, NO_REQUIREMENTS)
{
    MPI_Datatype ints[] = {MPI_INT, MPI_INT};
    MPI_File file = open_file("data", CREATE);
    CHECK_CLASS(MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "unregistered", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_CLASS(try_set_view(file, -8, MPI_INT, MPI_INT), MPI_ERR_ARG);
    CHECK_SAME_ERROR(try_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT));
    CHECK_SAME_ERROR(try_set_view(file, 8, MPI_INT, make_struct(2, (MPI_Aint[]){8, 0}, ints)));
    CHECK_SAME_ERROR(try_set_view(file, 0, MPI_INT, make_struct(2, (MPI_Aint[]){-4, 0}, ints)));
    CHECK_SAME_ERROR(try_set_view(file, 8, MPI_INT, make_contiguous(3, MPI_SHORT)));
    CHECK_SAME_ERROR(try_set_view(file, 8, make_contiguous(0, MPI_INT), MPI_INT));
    check_usable_and_close(&file);
}

TEST(invalid_argument_on_one_rank_of_a_collective, MULTIPLE_RANKS)
{
    bool is_invalid_rank = rank == rank_count - 1;
    MPI_File file = open_file("data", CREATE);
    CHECK_SAME_ERROR(
        try_set_view(file, 8, MPI_INT, is_invalid_rank ? make_contiguous(3, MPI_SHORT) : MPI_INT));
    CHECK_SAME_ERROR(MPI_File_set_view(file, 8, MPI_INT, MPI_INT, is_invalid_rank ? "unregistered" : "native",
                                       MPI_INFO_NULL));
    CHECK_SAME_ERROR(MPI_File_set_size(file, is_invalid_rank ? 100 : 200));
    CHECK_SAME_ERROR(MPI_File_preallocate(file, is_invalid_rank ? 100 : 200));
    CHECK_SAME_ERROR(MPI_File_set_atomicity(file, is_invalid_rank));
    EACH (routine, access_routines) {
        /* The invalid offset does not affect the other ranks' data, so their calls may succeed. */
        int code = try_transfer(routine, WRITE, file,
                                is_invalid_rank && routine->positioning == EXPLICIT ? -1 : rank,
                                make_pattern(rank_count, 1) + rank, 1, MPI_BYTE, nullptr);
        if (code != MPI_SUCCESS || (is_invalid_rank && routine->positioning == EXPLICIT))
            CHECK_CLASS(code, MPI_ERR_ARG);
    }
    check_usable_and_close(&file);
}

TEST(partial_etype, NO_REQUIREMENTS)
{
    char data[6] = "";
    MPI_File file = open_file("data", CREATE);
    set_view(file, 0, MPI_INT, MPI_INT);
    EACH (routine, access_routines)
        CHECK_SAME_ERROR(try_transfer(routine, WRITE, file, 0, data, 6, MPI_BYTE, nullptr));
    set_view(file, 0, MPI_BYTE, MPI_BYTE);
    check_usable_and_close(&file);
}

TEST(split_collective_calls_out_of_order, NO_REQUIREMENTS)
{
    uint8_t *local_data = make_pattern(rank_count, 1) + rank;
    MPI_Status status;
    MPI_File file = open_file("data", CREATE);
    CHECK_SAME_ERROR(MPI_File_write_all_end(file, local_data, &status));
    REQUIRE_OK(MPI_File_write_at_all_begin(file, rank, local_data, 1, MPI_BYTE));
    CHECK_SAME_ERROR(MPI_File_write_at_all_begin(file, KIB, local_data, 1, MPI_BYTE));
    CHECK_SAME_ERROR(MPI_File_read_all_begin(file, test_alloc(1), 1, MPI_BYTE));
    CHECK_SAME_ERROR(MPI_File_write_ordered_begin(file, local_data, 1, MPI_BYTE));
    REQUIRE_OK(MPI_File_write_at_all_end(file, local_data, &status));
    CHECK_EQ(get_status_bytes(&status), 1);
    CHECK_SAME_ERROR(MPI_File_write_at_all_end(file, local_data, &status));
    CHECK_EQ(get_position(file), 0);
    check_usable_and_close(&file);
}

TEST(sequential_files_have_no_offsets, NO_REQUIREMENTS)
{
    char byte = 'x';
    MPI_File file = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
    EACH (routine, access_routines)
        CHECK_CLASS(try_transfer(routine, WRITE, file, routine->positioning == EXPLICIT ? 0 : AT_POINTER,
                                 &byte, 1, MPI_CHAR, nullptr),
                    MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    REQUIRE_OK(MPI_File_write_ordered(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", make_filled(rank_count, byte), rank_count);
}

TEST(errors_reach_the_handler_once, NO_REQUIREMENTS)
{
    char byte;
    MPI_Errhandler handler = make_counting_errhandler(), inherited;
    REQUIRE_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    CHECK_CLASS(try_open_and_close("absent", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK_EQ(errhandler_log.call_count, 1);
    MPI_File file = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    REQUIRE_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    REQUIRE_OK(MPI_File_get_errhandler(file, &inherited));
    CHECK(inherited == handler, "the file did not inherit the default handler");

    CHECK_CLASS(MPI_File_read_all(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    CHECK_EQ(errhandler_log.call_count, 2);
    CHECK_CLASS(errhandler_log.code, MPI_ERR_ACCESS);
    REQUIRE_OK(MPI_File_call_errhandler(file, MPI_ERR_OTHER));
    check_usable_and_close(&file);
    CHECK_EQ(errhandler_log.call_count, 3);
    MPI_Errhandler_free(&inherited);
    MPI_Errhandler_free(&handler);
}

TEST(rejected_access_preserves_the_pointer, NO_REQUIREMENTS)
{
    const MPI_Offset last_offset = ((MPI_Offset)1 << 62) - 4;
    char data[8] = "";
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_seek(file, last_offset, MPI_SEEK_SET));
    CHECK_CLASS(MPI_File_write(file, data, sizeof data, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_EQ(get_position(file), last_offset);
    check_usable_and_close(&file);
}

TEST(rejected_access_preserves_the_shared_pointer, NO_REQUIREMENTS)
{
    const MPI_Offset last_offset = ((MPI_Offset)1 << 62) - 4;
    char data[8] = "";
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_seek_shared(file, last_offset, MPI_SEEK_SET));
    CHECK_CLASS(MPI_File_write_shared(file, data, sizeof data, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_ordered(file, data, rank == 0 ? sizeof data : 0, MPI_CHAR, MPI_STATUS_IGNORE),
                MPI_ERR_ARG);
    REQUIRE_OK(MPI_File_seek_shared(file, -last_offset, MPI_SEEK_CUR));
    REQUIRE_OK(MPI_File_write_ordered(file, "x", rank == 0, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", "x", 1);
}
