/* The process resources that open files use, and operation without shared memory. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

static int count_attached_segments()
{
    int segment_count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    while (fgets(line, sizeof line, maps))
        segment_count += strstr(line, "/SYSV") != nullptr;
    fclose(maps);
    return segment_count;
}

TEST(open_files_share_a_segment_and_use_little_address_space, SINGLE_NODE | DEFAULT_DISK | DEFAULT_SHAREDFP)
{
    enum { FILE_COUNT = 24 };
    MPI_File files[FILE_COUNT];
    long long address_space = -get_memory_usage("VmSize");
    int segment_count = -count_attached_segments();
    EACH (file, files) {
        *file = open_file(make_filename(), CREATE);
        REQUIRE_OK(MPI_File_write_at_all(*file, 100L * rank, make_filled(100, 'x'), 100, MPI_BYTE,
                                         MPI_STATUS_IGNORE));
    }
    address_space += get_memory_usage("VmSize");
    segment_count += count_attached_segments();
    CHECK(segment_count <= 2, "%d files attached %d segments, expected at most 2", FILE_COUNT, segment_count);
    CHECK(address_space < (long long)FILE_COUNT * MIB,
          "%d files mapped %lld bytes, expected less than 1 MiB each", FILE_COUNT, address_space);
    EACH (file, files)
        close_file(file);
}

TEST(collective_calls_work_without_shared_memory, MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    enum { SIZE = 3 * MIB / 2 };
    static const char *const hint_sets[] = {"", "romio_cb_write=enable romio_cb_read=enable"};
    int original_namespace = open("/proc/thread-self/ns/ipc", O_RDONLY);
    if (sum_over_ranks(unshare(CLONE_NEWIPC) != 0) > 0) {
        close(original_namespace);
        skip_test("a private IPC namespace needs root");
        return;
    }
    struct strided_view view = make_interleaved_view(rank, 1024, 0);
    uint8_t *image = make_pattern((size_t)SIZE * rank_count, 1),
            *expected = gather_from_view(view, image, SIZE);
    /* A duplicate of MPI_COMM_WORLD would reuse its segments. */
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    EACH (hints, hint_sets)
        EACH (routine, basic_routines) {
            const char *name = make_filename();
            uint8_t *actual = test_alloc(SIZE);
            MPI_File file = open_on_comm_with_hints(comm, name, CREATE, *hints);
            set_strided_view(file, view);
            CHECK_EQ(transfer_data(routine, WRITE, file, 0, expected, SIZE, MPI_BYTE), SIZE);
            CHECK_EQ(transfer_data(routine, READ, file, 0, actual, SIZE, MPI_BYTE), SIZE);
            CHECK_BYTES(actual, expected, SIZE);
            close_file(&file);
            CHECK_FILE(name, image, (size_t)SIZE * rank_count);
        }
    MPI_Comm_free(&comm);
    REQUIRE(setns(original_namespace, CLONE_NEWIPC) == 0);
    close(original_namespace);
}
