/* Hints in info objects. A process reads the hints file only once, so hints_file.sh tests that. */
#include "config.h"

#include "test/support/test.h"

#include <sys/stat.h>

static void check_round_trip_and_close(MPI_File *file)
{
    enum { SIZE = 2400 };
    uint8_t *write_data = make_pattern(SIZE, rank), *read_data = test_alloc(SIZE);
    set_strided_view(*file, make_interleaved_view(rank, 24, 8));
    for (const struct access_routine *routine = basic_routines; routine < basic_routines + 2; routine++) {
        write_data[0]++;
        transfer_data(routine, WRITE, *file, 0, write_data, SIZE, MPI_BYTE);
        CHECK_EQ(transfer_data(routine, READ, *file, 0, read_data, SIZE, MPI_BYTE), SIZE);
        CHECK_BYTES(read_data, write_data, SIZE);
    }
    close_file(file);
}

TEST(known_hints_are_reported_and_preserve_data, NO_REQUIREMENTS)
{
    static const char *const pairs[][2] = {
        {"cb_buffer_size", "65536"},      {"cb_nodes", "1"},
        {"cb_config_list", "*:1"},        {"collective_buffering", "false"},
        {"collective_buffering", "true"}, {"romio_cb_read", "disable"},
        {"romio_cb_write", "enable"},     {"romio_cb_write", "automatic"},
        {"romio_ds_read", "disable"},     {"romio_ds_read", "enable"},
        {"romio_ds_write", "disable"},    {"ind_rd_buffer_size", "8192"},
        {"ind_wr_buffer_size", "8192"},
    };
    EACH (pair, pairs) {
        set_context("%s", (*pair)[0]);
        MPI_File file = open_with_hints(make_filename(), format_string("%s=%s", (*pair)[0], (*pair)[1]));
        CHECK_STRING(get_hint(file, (*pair)[0]), (*pair)[1]);
        check_round_trip_and_close(&file);
    }
}

TEST(unknown_hints_are_silently_ignored, NO_REQUIREMENTS)
{
    begin_stderr_capture();
    MPI_File file =
        open_with_hints("data", "colour=blue access_style=write_once striping_unit=65536 striping_factor=2");
    CHECK_STRING(end_stderr_capture(), "");
    CHECK_STRING(get_hint(file, "colour"), "");
    check_round_trip_and_close(&file);
}

TEST(ompio_stripe_hints_are_aliases, NO_REQUIREMENTS)
{
    static const char *const cases[][3] = {
        {"stripe_size=2097152 stripe_width=3", "2097152", "3"},
        {"striping_unit=1048576 stripe_size=2097152 stripe_width=3 striping_factor=2", "1048576", "2"},
    };
    EACH (test_case, cases) {
        set_context("%s", (*test_case)[0]);
        MPI_File file = open_with_hints(make_filename(), (*test_case)[0]);
        CHECK_STRING(get_hint(file, "striping_unit"), (*test_case)[1]);
        CHECK_STRING(get_hint(file, "striping_factor"), (*test_case)[2]);
        close_file(&file);
    }
}

TEST(hints_can_change_after_open, NO_REQUIREMENTS)
{
    MPI_Info first = make_info("cb_buffer_size=20480 colour=red"), second = make_info("cb_buffer_size=40960");
    MPI_File file = open_with_hints("data", "cb_buffer_size=10240 cb_nodes=1");
    REQUIRE_OK(MPI_File_set_info(file, first));
    CHECK_STRING(get_hint(file, "cb_buffer_size"), "20480");
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", second));
    CHECK_STRING(get_hint(file, "cb_buffer_size"), "40960");
    CHECK_STRING(get_hint(file, "cb_nodes"), "1");
    CHECK_STRING(get_hint(file, "colour"), "");
    MPI_Info_free(&first);
    MPI_Info_free(&second);
    check_round_trip_and_close(&file);
}

/* Open MPI 4.1's io framework can report only the value that the user passed, or none. */
#if !defined(SLUICE_PRELOAD_FRONT_END) && OMPI_MAJOR_VERSION < 5
#define REJECTED_HINT_IS_HIDDEN true
#else
#define REJECTED_HINT_IS_HIDDEN false
#endif

TEST(ineffective_values_are_not_reported, NO_REQUIREMENTS)
{
    MPI_Info info = make_info("cb_buffer_size=lots cb_nodes=999 OMPIO_SHAREDFP_RELAXED_ORDERING=true");
    MPI_File file = open_with_hints("data", "cb_buffer_size=10240 OMPIO_SHAREDFP_RELAXED_ORDERING=false");
    REQUIRE_OK(MPI_File_set_info(file, info));
    CHECK_STRING(get_hint(file, "cb_buffer_size"), REJECTED_HINT_IS_HIDDEN ? "" : "10240");
    CHECK(strcmp(get_hint(file, "cb_nodes"), "999") != 0,
          "cb_nodes is reported as 999, which exceeds the rank count");
    CHECK_STRING(get_hint(file, "OMPIO_SHAREDFP_RELAXED_ORDERING"), "false");
    MPI_Info_free(&info);
    close_file(&file);

    file = open_with_hints("data", "cb_buffer_size=20480");
    CHECK_STRING(get_hint(file, "cb_buffer_size"), "20480");
    CHECK_STRING(get_hint(file, "OMPIO_SHAREDFP_RELAXED_ORDERING"), "");
    close_file(&file);
}

TEST(read_only_keys_cannot_be_set, NO_REQUIREMENTS)
{
    MPI_Info info = make_info("sluice_version=forged");
    MPI_File file = open_on_comm(MPI_COMM_WORLD, "data", CREATE, info);
    REQUIRE_OK(MPI_File_set_info(file, info));
    CHECK(strcmp(get_hint(file, "sluice_version"), "forged") != 0,
          "sluice_version is reported with the user's value");
    MPI_Info_free(&info);
    close_file(&file);
}

TEST(invalid_value_logs_one_warning, NO_REQUIREMENTS)
{
    static const char *const pairs[][2] = {
        {"cb_buffer_size", "plenty"},
        {"cb_buffer_size", "-4096"},
        {"cb_buffer_size", "99999999999999999999"},
        {"cb_nodes", "0"},
        {"cb_nodes", "2x"},
        {"romio_cb_write", "perhaps"},
        {"striping_unit", "-7"},
        {"file_perm", "rwx"},
        {"ind_rd_buffer_size", "0"},
    };
    EACH (pair, pairs) {
        set_context("%s=%s", (*pair)[0], (*pair)[1]);
        begin_stderr_capture();
        MPI_File file = open_with_hints(make_filename(), format_string("%s=%s", (*pair)[0], (*pair)[1]));
        CHECK_EQ(count_matching_lines(end_stderr_capture(), (*pair)[0]), 1);
        CHECK(strcmp(get_hint(file, (*pair)[0]), (*pair)[1]) != 0,
              "the invalid value is reported as in effect");
        check_round_trip_and_close(&file);
    }
}

/* The standard forbids this, but it must not cause a deadlock. */
TEST(hints_that_differ_between_ranks, MULTIPLE_RANKS)
{
    MPI_File file =
        open_with_hints("data", rank ? "romio_cb_write=disable" : "romio_cb_write=enable cb_buffer_size=999");
    check_round_trip_and_close(&file);
}

TEST(file_perm_sets_the_mode, NO_REQUIREMENTS)
{
    struct stat stat_buffer;
    MPI_File file = open_with_hints("data", "file_perm=0600");
    close_file(&file);
    REQUIRE(stat("data", &stat_buffer) == 0);
    CHECK_EQ(stat_buffer.st_mode & 0777, 0600);
}

TEST(cb_config_list_bounds_the_ranks_that_write, MULTIPLE_RANKS | SINGLE_NODE)
{
    enum { SIZE = 24 * KIB };
    uint8_t *write_data = make_pattern(SIZE, rank);
    MPI_File file = open_with_hints("data", "romio_cb_write=enable cb_config_list=*:1");
    set_strided_view(file, make_interleaved_view(rank, 64, 0));
    long long initial_bytes = get_syscall_write_bytes();
    transfer_data(find_routine("write_all"), WRITE, file, 0, write_data, SIZE, MPI_BYTE);
    CHECK_EQ(sum_over_ranks(get_syscall_write_bytes() > initial_bytes), 1);
    close_file(&file);
}
