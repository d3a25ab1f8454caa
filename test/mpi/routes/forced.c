/*
 * The MCA parameters that select routes. Each test depends on the settings of its row of test/configurations,
 * which its comment repeats without the prefix io_ompio_.
 */
#include "test/support/test.h"

#include <unistd.h>

/* The shortest sequence of nonblocking calls after which coalescing does not back off. */
enum { SEQUENCE_LENGTH = 4 };

/* In each call, a rank accesses `extent_count` extents, which are interleaved with those of the other ranks.
 */
struct route_case {
    const char *routine;
    int extent_length, extent_count;
    const char *write_route, *read_route;
};

static int get_call_count(const struct access_routine *routine)
{
    return routine->collective ? 1 : SEQUENCE_LENGTH;
}

/* With verbose_routes=1, only rank 0 logs. */
static void check_log(const char *log, const char *filename, const struct access *access, const char *route)
{
    const char *verbosity = getenv("OMPI_MCA_io_ompio_verbose_routes"), *routine = access->routine->name;
    const char *verb = strstr(routine, "write"), *expected = "";
    char directory[KIB];
    REQUIRE(verbosity && verb && getcwd(directory, sizeof directory));
    int line_count = rank == 0 || strcmp(verbosity, "2") == 0 ? get_call_count(access->routine) : 0;
    for (int i = 0; i < line_count; i++)
        expected =
            format_string("%ssluice: %s/%s: MPI_File_%.*s%s%s: route %s\n", expected, directory, filename,
                          (int)(verb - routine), routine, access->direction == WRITE ? "write" : "read",
                          verb + strlen("write"), route);
    CHECK_STRING(log, expected);
}

/* Starts all calls, at consecutive offsets, before it completes any. */
static void check_calls(struct access first, const char *filename, const char *route)
{
    struct access accesses[SEQUENCE_LENGTH];
    int call_count = get_call_count(first.routine);
    begin_stderr_capture();
    for (int i = 0; i < call_count; i++) {
        accesses[i] = first;
        accesses[i].offset = (MPI_Offset)i * first.count;
        accesses[i].buffer = (uint8_t *)first.buffer + accesses[i].offset;
        REQUIRE_OK(start_access(&accesses[i]));
    }
    for (int i = 0; i < call_count; i++)
        REQUIRE_OK(finish_access(&accesses[i]));
    check_log(end_stderr_capture(), filename, &first, route);
    for (int i = 0; i < call_count; i++)
        CHECK_EQ(get_status_bytes(&accesses[i].status), first.count);
}

/* open_file checks that Sluice serves the file, with the fcoll component of the row. */
static void check_case(const struct route_case *test_case)
{
    const struct access_routine *routine = find_routine(test_case->routine);
    int call_bytes = test_case->extent_length * test_case->extent_count;
    int size = call_bytes * get_call_count(routine);
    set_context("%s, %d extents of %d bytes", routine->name, test_case->extent_count,
                test_case->extent_length);
    struct strided_view view =
        make_interleaved_view(rank, test_case->extent_count > 1 ? test_case->extent_length : size, 0);
    uint8_t *image = make_pattern((size_t)size * rank_count, call_bytes);
    uint8_t *write_data = gather_from_view(view, image, size), *read_data = make_filled(size + 1, UNTOUCHED);
    const char *filename = make_filename();
    MPI_File file = open_file(filename, CREATE);
    set_strided_view(file, view);
    check_calls(
        (struct access){routine, WRITE, file, 0, write_data, call_bytes, MPI_BYTE, MPI_REQUEST_NULL, {}},
        filename, test_case->write_route);
    synchronize_writes(file, MPI_COMM_WORLD);
    check_calls(
        (struct access){routine, READ, file, 0, read_data, call_bytes, MPI_BYTE, MPI_REQUEST_NULL, {}},
        filename, test_case->read_route);
    CHECK_BYTES(read_data, write_data, size);
    CHECK_EQ(read_data[size], UNTOUCHED);
    close_file(&file);
    CHECK_FILE(filename, image, (size_t)size * rank_count);
    free_test_allocations();
}

/* fcoll=two_phase */
TEST(planner_defaults, MULTIPLE_RANKS)
{
    static const struct route_case cases[] = {
        {"write_at_all", 64 * KIB, 16, "independent", "independent"},
        {"write_all_begin", 64 * KIB, 16, "independent", "independent"},
        {"write_at_all", 512, 1024, "two_phase", "two_phase"},
        {"write_all_begin", 512, 1024, "two_phase", "two_phase"},
        {"write_at_all", 51, 20, "small_write_tree", "independent"},
        {"write_all_begin", 51, 20, "small_write_tree", "independent"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* fcoll=two_phase two_phase_max_extent=131072 small_write_max_size=1000 */
TEST(planner_two_phase, MULTIPLE_RANKS)
{
    static const struct route_case cases[] = {
        {"write_at_all", 64 * KIB, 16, "two_phase", "two_phase"},
        {"write_all_begin", 64 * KIB, 16, "two_phase", "two_phase"},
        {"write_all", 128 * KIB - 1, 16, "two_phase", "two_phase"},
        {"write_all", 128 * KIB, 16, "independent", "independent"},
        {"write_at_all", 50, 20, "small_write_tree", "independent"},
        {"write_at_all", 51, 20, "two_phase", "independent"},
        {"write_all_begin", 51, 20, "two_phase", "independent"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* fcoll=two_phase two_phase_max_extent=1 */
TEST(planner_independent, MULTIPLE_RANKS)
{
    static const struct route_case cases[] = {
        {"write_at_all", 512, 1024, "independent", "independent"},
        {"write_all_begin", 512, 1024, "independent", "independent"},
        {"write_at_all", 51, 20, "independent", "independent"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* fcoll=individual */
TEST(individual_defaults, MULTIPLE_RANKS | SINGLE_NODE)
{
    static const struct route_case cases[] = {
        {"write_at_all", 1001, 1, "small_write_shm", "independent"},
        {"write_all", 51, 20, "small_write_shm", "independent"},
        {"write_at_all", 64 * KIB, 1, "independent", "independent"},
        {"iwrite_at", 100, 1, "coalesced", "coalesced"},
        {"iwrite_at", 64 * KIB, 1, "inline", "inline"},
        {"iwrite_at", MIB, 1, "worker", "worker"},
        {"iwrite_at_all", 64 * KIB, 1, "inline", "inline"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* fcoll=individual two_phase_max_extent=131072 small_write_max_size=1000. Reads have no aggregation score. */
TEST(individual_two_phase, MULTIPLE_RANKS | SINGLE_NODE)
{
    static const struct route_case cases[] = {
        {"write_at_all", 64 * KIB, 16, "two_phase", "independent"},
        {"write_all_begin", 64 * KIB, 16, "two_phase", "independent"},
        {"write_at_all", 512, 1024, "two_phase", "independent"},
        {"write_all_begin", 512, 1024, "two_phase", "independent"},
        {"write_all", 128 * KIB - 1, 16, "two_phase", "independent"},
        {"write_all", 128 * KIB, 16, "independent", "independent"},
        {"write_at_all", 1000, 1, "small_write_shm", "independent"},
        {"write_at_all", 1001, 1, "independent", "independent"},
        {"write_all", 51, 20, "independent", "independent"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* fcoll=individual two_phase_max_extent=1 */
TEST(individual_independent, MULTIPLE_RANKS | SINGLE_NODE)
{
    static const struct route_case cases[] = {
        {"write_at_all", 512, 1024, "independent", "independent"},
        {"write_all_begin", 512, 1024, "independent", "independent"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* coalesce_max_size=10 worker_min_size=100 */
TEST(low_nonblocking_thresholds, NO_REQUIREMENTS)
{
    static const struct route_case cases[] = {
        {"iwrite_at", 10, 1, "coalesced", "coalesced"}, {"iwrite_at", 11, 1, "inline", "inline"},
        {"iwrite_at", 99, 1, "inline", "inline"},       {"iwrite_at", 100, 1, "worker", "worker"},
        {"iwrite_at_all", 51, 20, "worker", "worker"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}

/* coalesce_max_size=65536 worker_min_size=1073741824 */
TEST(high_nonblocking_thresholds, NO_REQUIREMENTS)
{
    static const struct route_case cases[] = {
        {"iwrite_at", 64 * KIB, 1, "coalesced", "coalesced"},
        {"iwrite_at", 64 * KIB + 1, 1, "inline", "inline"},
        {"iwrite_at", MIB, 1, "inline", "inline"},
        {"iwrite_at_all", MIB, 1, "inline", "inline"},
    };
    EACH (test_case, cases)
        check_case(test_case);
}
