/*
 * Memory usage depends on the buffer hints and on the datatype's description, not on the size of the access.
 */
#include "test/support/test.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* The kernel's peak RSS includes the pages of mapped files, so a thread samples RssAnon instead. */
struct memory_monitor {
    pthread_t thread;
    atomic_bool stop;
    long long start, peak;
};

static void *sample_memory(void *argument)
{
    struct memory_monitor *monitor = argument;
    for (bool is_last = false; !is_last; usleep(500)) {
        is_last = monitor->stop;
        long long current_bytes = get_memory_usage("RssAnon");
        monitor->peak = current_bytes > monitor->peak ? current_bytes : monitor->peak;
    }
    return nullptr;
}

static struct memory_monitor *start_monitor()
{
    struct memory_monitor *monitor = test_alloc(sizeof *monitor);
    /* Free memory that the allocator retains would mask growth. */
    malloc_trim(0);
    monitor->start = get_memory_usage("RssAnon");
    REQUIRE(pthread_create(&monitor->thread, nullptr, sample_memory, monitor) == 0);
    return monitor;
}

static void check_growth(struct memory_monitor *monitor, long long max_growth)
{
    monitor->stop = true;
    pthread_join(monitor->thread, nullptr);
    CHECK(monitor->peak - monitor->start <= max_growth, "memory grew by %lld KiB",
          (monitor->peak - monitor->start) / KIB);
}

TEST(memory_usage_is_independent_of_access_size, NO_REQUIREMENTS)
{
    static const char *const datareps[] = {"native", "external32"};
    enum { SMALL_SIZE = 5 * MIB, LARGE_SIZE = 10 * SMALL_SIZE };
    uint8_t *data = make_pattern(LARGE_SIZE, rank);
    MPI_Datatype filetype = make_resized(make_contiguous(8, MPI_INT), 32 * (MPI_Aint)rank_count);
    EACH (datarep, datareps)
        EACH (routine, basic_routines) {
            /* Independent writes of 32-byte extents are slow without a mapping, and add no coverage. */
            if (!routine->collective && getenv("OMPI_MCA_fbtl"))
                continue;
            set_context("%s, %s", routine->name, *datarep);
            MPI_File file = open_with_hints("data", "cb_buffer_size=1048576");
            REQUIRE_OK(
                MPI_File_set_view(file, 32 * (MPI_Offset)rank, MPI_INT, filetype, *datarep, MPI_INFO_NULL));
            transfer_data(routine, WRITE, file, 0, data, SMALL_SIZE / 4, MPI_INT);
            struct memory_monitor *monitor = start_monitor();
            transfer_data(routine, WRITE, file, 0, data, LARGE_SIZE / 4, MPI_INT);
            CHECK_EQ(transfer_data(routine, READ, file, 0, data, LARGE_SIZE / 4, MPI_INT), LARGE_SIZE);
            check_growth(monitor, LARGE_SIZE / 4);
            close_file(&file);
        }
    CHECK_BYTES(data, make_pattern(LARGE_SIZE, rank), LARGE_SIZE);
}

TEST(billion_block_vector, NO_REQUIREMENTS)
{
    enum { BLOCK_COUNT = 1000000000 };
    MPI_Offset byte;
    MPI_Datatype filetype = make_vector(BLOCK_COUNT, 1, rank_count + 1, MPI_CHAR);
    MPI_File file = open_file("data", CREATE);
    struct memory_monitor *monitor = start_monitor();
    set_view(file, rank, MPI_CHAR, filetype);
    EACH (routine, basic_routines) {
        char write_data[] = "the end", read_data[sizeof write_data] = "";
        transfer_data(routine, WRITE, file, BLOCK_COUNT - (int)sizeof write_data, write_data,
                      sizeof write_data, MPI_CHAR);
        transfer_data(routine, READ, file, BLOCK_COUNT - (int)sizeof read_data, read_data, sizeof read_data,
                      MPI_CHAR);
        CHECK_STRING(read_data, write_data);
    }
    REQUIRE_OK(MPI_File_get_byte_offset(file, BLOCK_COUNT - 1, &byte));
    CHECK_EQ(byte, rank + (MPI_Offset)(BLOCK_COUNT - 1) * (rank_count + 1));
    check_growth(monitor, 8 * (long long)MIB);
    close_file(&file);
}

/* A quadratic algorithm, or a linear search for each access, would exceed the timeout. */
TEST(ten_million_irregular_blocks, NO_REQUIREMENTS)
{
    enum { BLOCK_COUNT = 10000000 };
    if (rank > 0)
        return;
    MPI_Datatype type;
    int *displacements = test_alloc(BLOCK_COUNT * sizeof *displacements);
    for (int i = 0; i < BLOCK_COUNT; i++)
        displacements[i] = 3 * i + (int)(hash64(i) % 2);
    REQUIRE_OK(MPI_Type_create_indexed_block(BLOCK_COUNT, 1, displacements, MPI_BYTE, &type));
    type = commit_type(type);
    uint8_t *source = make_pattern(3 * (size_t)BLOCK_COUNT, 1), read_data;
    MPI_File file = open_on_comm(MPI_COMM_SELF, "data", CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, source, 3 * BLOCK_COUNT, MPI_BYTE);
    set_view(file, 0, MPI_BYTE, type);
    for (int i = BLOCK_COUNT - 1; i >= 0; i -= 97) {
        transfer_data(access_routines, READ, file, i, &read_data, 1, MPI_BYTE);
        CHECK_EQ(read_data, source[displacements[i]]);
    }
    uint8_t *copy = test_alloc(3 * (size_t)BLOCK_COUNT);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, copy, 1, type), BLOCK_COUNT);
    for (int i = 0; i < BLOCK_COUNT; i++)
        CHECK_EQ(copy[displacements[i]], source[displacements[i]]);
    REQUIRE_OK(MPI_File_close(&file));
}
