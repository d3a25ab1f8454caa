/* An error message names the call, the parameter and its value. The other words are not checked. */
#include "test/support/test.h"

/* Ends the capture of stderr. On some rank, a line must have `call_name`, followed by both other strings. */
static void check_message(int code, int expected_class, const char *call_name, const char *parameter,
                          const char *value)
{
    char *remaining = format_string("%s", end_stderr_capture());
    const char *prefix = format_string(" %s:", call_name);
    int match_count = 0;
    for (const char *line; (line = strsep(&remaining, "\n"));) {
        const char *match = strstr(line, prefix);
        match_count +=
            match && strstr(match + strlen(prefix), parameter) && strstr(match + strlen(prefix), value);
    }
    CHECK_CLASS(code, expected_class);
    CHECK(sum_over_ranks(match_count) > 0, "no message of %s contains \"%s\" and \"%s\"", call_name,
          parameter, value);
}

#define CHECK_MESSAGE(expected_class, parameter, value, function, ...) \
    (begin_stderr_capture(),                                           \
     check_message(function(__VA_ARGS__), expected_class, #function, parameter, value))

TEST(negative_arguments, NO_REQUIREMENTS)
{
    char byte = 0;
    MPI_File file = open_file("data", CREATE);
    CHECK_MESSAGE(MPI_ERR_ARG, "size", "-123", MPI_File_set_size, file, -123);
    CHECK_MESSAGE(MPI_ERR_ARG, "size", "-234", MPI_File_preallocate, file, -234);
    CHECK_MESSAGE(MPI_ERR_ARG, "offset", "-345", MPI_File_write_at, file, -345, &byte, 1, MPI_BYTE,
                  MPI_STATUS_IGNORE);
    CHECK_MESSAGE(MPI_ERR_ARG, "offset", "-456", MPI_File_read_at_all, file, -456, &byte, 1, MPI_BYTE,
                  MPI_STATUS_IGNORE);
    CHECK_MESSAGE(MPI_ERR_ARG, "disp", "-567", MPI_File_set_view, file, -567, MPI_BYTE, MPI_BYTE, "native",
                  MPI_INFO_NULL);
    close_file(&file);
}

TEST(size_differs_between_ranks, MULTIPLE_RANKS)
{
    MPI_File file = open_file("data", CREATE);
    CHECK_MESSAGE(MPI_ERR_NOT_SAME, "size", "1234", MPI_File_set_size, file, rank == 0 ? 1234 : 5678);
    CHECK_MESSAGE(MPI_ERR_NOT_SAME, "size", "5678", MPI_File_set_size, file, rank == 0 ? 1234 : 5678);
    close_file(&file);
}

TEST(invalid_amode, NO_REQUIREMENTS)
{
    MPI_File file;
    int amode = MPI_MODE_RDONLY | MPI_MODE_CREATE;
    CHECK_MESSAGE(MPI_ERR_AMODE, "amode", format_string("%#x", amode), MPI_File_open, MPI_COMM_WORLD, "data",
                  amode, MPI_INFO_NULL, &file);
}

/* The call has no invalid parameter, so the message names the active call instead. */
TEST(mismatched_split_end, NO_REQUIREMENTS)
{
    char byte = 0;
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_write_at_all_begin(file, rank, &byte, 1, MPI_BYTE));
    CHECK_MESSAGE(MPI_ERR_OTHER, "", "MPI_File_write_at_all_begin", MPI_File_read_all_end, file, &byte,
                  MPI_STATUS_IGNORE);
    REQUIRE_OK(MPI_File_write_at_all_end(file, &byte, MPI_STATUS_IGNORE));
    close_file(&file);
}
