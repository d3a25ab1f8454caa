/* Ranks and threads that race on the shared pointer. */
#include "test/support/records.h"
#include "test/support/test.h"

enum { RECORD_COUNT = 100 };

TEST(ranks_append, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    append_records(file, rank, RECORD_COUNT);
    close_file(&file);
    check_records("data", rank_count, RECORD_COUNT);
}

static void append_as_thread(int thread, void *file)
{
    append_records(file, rank * THREAD_COUNT + thread, RECORD_COUNT);
}

/* The threads also race to initialize the shared file pointer, which is created on first use. */
TEST(threads_append, THREAD_MULTIPLE)
{
    MPI_File file = open_file("data", CREATE);
    run_in_threads(append_as_thread, file);
    close_file(&file);
    check_records("data", rank_count * THREAD_COUNT, RECORD_COUNT);
}

static int get_calls_per_thread()
{
    return test_config.features & SINGLE_NODE && test_config.features & DEFAULT_SHAREDFP ? 20000 : 200;
}

/* Thread 0 collectively advances the pointer by one byte per rank while the other threads append. */
static void append_shared_or_ordered(int thread, void *file)
{
    char byte = (char)('a' + thread);
    for (int i = 0; i < get_calls_per_thread(); i++)
        REQUIRE_OK((thread ? MPI_File_write_shared : MPI_File_write_ordered)(file, &byte, 1, MPI_CHAR,
                                                                             MPI_STATUS_IGNORE));
}

static void append_or_seek(int thread, void *file)
{
    for (int i = 0; thread == 0 && i < get_calls_per_thread(); i++)
        REQUIRE_OK(MPI_File_seek_shared(file, rank_count, MPI_SEEK_CUR));
    if (thread > 0)
        append_shared_or_ordered(thread, file);
}

static void check_no_append_is_lost(void (*body)(int, void *))
{
    MPI_File file = open_file("data", CREATE);
    run_in_threads(body, file);
    close_file(&file);
    for (int thread = 1; thread < THREAD_COUNT; thread++)
        CHECK_EQ(count_bytes("data", 'a' + thread), rank_count * get_calls_per_thread());
}

TEST(threads_append_during_ordered_calls, THREAD_MULTIPLE)
{
    check_no_append_is_lost(append_shared_or_ordered);
    CHECK_EQ(count_bytes("data", 'a'), rank_count * get_calls_per_thread());
    CHECK_EQ(count_bytes("data", 0), 0);
}

TEST(threads_append_during_seeks, THREAD_MULTIPLE)
{
    check_no_append_is_lost(append_or_seek);
    CHECK(count_bytes("data", 0) <= rank_count * get_calls_per_thread(),
          "the file has more zero bytes than the seeks skipped");
}
