/* Concurrent calls under MPI_THREAD_MULTIPLE. */
#include "test/support/test.h"

enum { BLOCK_SIZE = 48 };

struct thread_arguments {
    MPI_File file;
    MPI_Comm comms[THREAD_COUNT];
    MPI_Datatype type; /* not yet used, so the threads race to decode it */
    uint8_t *data;
    int size; /* bytes per thread */
};

static void access_thread_region(int thread, void *argument)
{
    const struct thread_arguments *arguments = argument;
    uint8_t *read_data = test_alloc(arguments->size),
            *write_data = arguments->data + (ptrdiff_t)thread * arguments->size;
    MPI_Offset start = (MPI_Offset)thread * arguments->size;
    /*
     * The length doubles, so that both small and large calls extend the file while other threads access it.
     */
    for (int offset = 0, length = BLOCK_SIZE, iteration = thread; offset < arguments->size;
         offset += length, length = offset, iteration++) {
        const struct access_routine *routine = &basic_routines[iteration % 2 ? 0 : 2];
        length = length < arguments->size - offset ? length : arguments->size - offset;
        transfer_data(routine, WRITE, arguments->file, start + offset, write_data + offset,
                      length / BLOCK_SIZE, arguments->type);
        CHECK_EQ(transfer_data(routine, READ, arguments->file, start + offset, read_data + offset,
                               length / BLOCK_SIZE, arguments->type),
                 length);
    }
    for (int offset = 0; offset < arguments->size && offset < 1000 * BLOCK_SIZE; offset += BLOCK_SIZE)
        transfer_data(access_routines, READ, arguments->file, start + offset, read_data + offset, 1,
                      arguments->type);
    CHECK_BYTES(read_data, write_data, arguments->size);
}

TEST(one_handle, THREAD_MULTIPLE)
{
    struct thread_arguments arguments = {.file = open_file("data", CREATE),
                                         .type = make_contiguous(BLOCK_SIZE, MPI_BYTE),
                                         .size = get_large_size()};
    size_t bytes_per_rank = (size_t)arguments.size * THREAD_COUNT;
    uint8_t *image = make_pattern(bytes_per_rank * rank_count, 1);
    struct strided_view view = make_interleaved_view(rank, 8 * BLOCK_SIZE, 0);
    arguments.data = gather_from_view(view, image, bytes_per_rank);
    set_strided_view(arguments.file, view);
    run_in_threads(access_thread_region, &arguments);
    close_file(&arguments.file);
    CHECK_FILE("data", image, bytes_per_rank * rank_count);
}

enum { APPEND_COUNT = 200 };

static void append_thread_index(int thread, void *file)
{
    char byte = (char)thread;
    for (int i = 0; i < APPEND_COUNT; i++)
        REQUIRE_OK(MPI_File_write(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE));
}

TEST(one_individual_pointer, THREAD_MULTIPLE)
{
    const char *name = format_string("data%d", rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    run_in_threads(append_thread_index, file);
    CHECK_EQ(get_position(file), THREAD_COUNT * APPEND_COUNT);
    close_file(&file);
    for (int thread = 0; thread < THREAD_COUNT; thread++)
        CHECK_EQ(count_bytes(name, thread), APPEND_COUNT);
}

static void access_thread_file(int thread, void *argument)
{
    const struct thread_arguments *arguments = argument;
    EACH (routine, basic_routines) {
        uint8_t *write_data =
                    make_pattern(arguments->size, thread + THREAD_COUNT * (routine - basic_routines)),
                *read_data = test_alloc(arguments->size);
        MPI_File file =
            open_on_comm(arguments->comms[thread], format_string("data%d", thread), CREATE, MPI_INFO_NULL);
        set_strided_view(file, make_interleaved_view(rank, BLOCK_SIZE, 0));
        transfer_data(routine, WRITE, file, 0, write_data, arguments->size / BLOCK_SIZE, arguments->type);
        transfer_data(routine, READ, file, 0, read_data, arguments->size / BLOCK_SIZE, arguments->type);
        CHECK_BYTES(read_data, write_data, arguments->size);
        REQUIRE_OK(MPI_File_close(&file));
    }
}

TEST(collectives_on_separate_files, THREAD_MULTIPLE)
{
    struct thread_arguments arguments = {.type = make_contiguous(BLOCK_SIZE, MPI_BYTE),
                                         .size = get_large_size() / 16};
    EACH (comm, arguments.comms)
        MPI_Comm_dup(MPI_COMM_WORLD, comm);
    run_in_threads(access_thread_file, &arguments);
    EACH (comm, arguments.comms)
        MPI_Comm_free(comm);
}

static void reopen_repeatedly(int thread, void *comms)
{
    for (int round = 0; round < 40; round++) {
        int64_t expected = 100 * thread + round, actual;
        MPI_File file =
            open_on_comm(((MPI_Comm *)comms)[thread], format_string("data%d", thread), CREATE, MPI_INFO_NULL);
        REQUIRE_OK(MPI_File_write_ordered(file, &expected, 1, MPI_INT64_T, MPI_STATUS_IGNORE));
        CHECK_EQ(get_shared_position(file), rank_count * sizeof expected);
        REQUIRE_OK(MPI_File_read_at_all(file, (rank_count - 1 - rank) * (MPI_Offset)sizeof expected, &actual,
                                        1, MPI_INT64_T, MPI_STATUS_IGNORE));
        CHECK_EQ(actual, expected);
        REQUIRE_OK(MPI_File_close(&file));
    }
}

/* Duplicates share the communicator context that Sluice caches, and the threads open in any order. */
TEST(concurrent_opens_on_duplicates, THREAD_MULTIPLE | DEFAULT_SHAREDFP)
{
    MPI_Comm comms[THREAD_COUNT];
    EACH (comm, comms)
        MPI_Comm_dup(MPI_COMM_WORLD, comm);
    run_in_threads(reopen_repeatedly, comms);
    EACH (comm, comms)
        MPI_Comm_free(comm);
}

static void append_to_private_file(int thread, void *comm)
{
    for (int round = 0; round < 100; round++) {
        const char *name = format_string("data%d.%d", rank, thread);
        MPI_File file = open_on_comm(*(MPI_Comm *)comm, name, CREATE, MPI_INFO_NULL);
        for (int i = 0; i < 20; i++)
            REQUIRE_OK(MPI_File_write_shared(file, &i, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(get_shared_position(file), 20 * sizeof(int));
        REQUIRE_OK(MPI_File_close(&file));
    }
}

/* The standard requires opens on one communicator to be ordered, but programs omit that for a single rank. */
TEST(concurrent_opens_on_one_rank, THREAD_MULTIPLE | DEFAULT_SHAREDFP | SINGLE_NODE)
{
    for (int round = 0; round < 20; round++) {
        MPI_Comm self;
        MPI_Comm_dup(MPI_COMM_SELF, &self);
        run_in_threads(append_to_private_file, &self);
        MPI_Comm_free(&self);
    }
}
