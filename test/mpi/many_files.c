/* Many files, opened sequentially and simultaneously. */
#include "test/support/test.h"

#include <sys/epoll.h>
#include <unistd.h>

static void run_open_close_cycle(MPI_Comm comm, int iteration)
{
    static uint8_t data[256 * KIB];
    MPI_File file = open_on_comm(comm, "data", CREATE, MPI_INFO_NULL);
    const struct access_routine *routine =
        iteration % 5 == 0 ? &shared_routines[iteration % 4] : &access_routines[iteration % 10];
    transfer_data(routine, WRITE, file, 0, data, iteration % 7 == 0 ? get_large_size() / 6 : 8, MPI_BYTE);
    REQUIRE_OK(MPI_File_close(&file));
    CHECK_CLASS(MPI_File_open(comm, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NO_SUCH_FILE);
}

#if MPI_ABI_VERSION >= 1
#define MPI_Comm_c2f MPI_Comm_toint
#endif

/* New communicators reuse the free handles first, so the result increases if handles were leaked. */
static int probe_next_comm_handle()
{
    MPI_Comm comms[64];
    int highest = INT32_MIN;
    EACH (comm, comms) {
        MPI_Comm_dup(MPI_COMM_SELF, comm);
        highest = MPI_Comm_c2f(*comm) > highest ? MPI_Comm_c2f(*comm) : highest;
    }
    for (int i = ARRAY_LENGTH(comms) - 1; i >= 0; i--)
        MPI_Comm_free(&comms[i]);
    return highest;
}

static void run_cycles_on_new_communicators(int count)
{
    for (int iteration = 0; iteration < count; iteration += 2) {
        MPI_Comm comm;
        if (iteration % 4)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        else
            MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
        run_open_close_cycle(comm, iteration);
        run_open_close_cycle(comm, iteration + 1);
        run_open_close_cycle(MPI_COMM_WORLD, iteration);
        MPI_Comm_free(&comm);
    }
}

TEST(cycles_leak_nothing, NO_REQUIREMENTS)
{
    enum { POOL_TOLERANCE = 4 };
    run_cycles_on_new_communicators(16);
    int descriptor_count = count_open_descriptors(), mapping_count = count_mappings(),
        comm_handle = probe_next_comm_handle();
    run_cycles_on_new_communicators(40);
    CHECK(count_open_descriptors() <= descriptor_count + POOL_TOLERANCE,
          "the descriptor count grew from %d to %d", descriptor_count, count_open_descriptors());
    CHECK(count_mappings() <= mapping_count + POOL_TOLERANCE, "the mapping count grew from %d to %d",
          mapping_count, count_mappings());
    CHECK(probe_next_comm_handle() <= comm_handle + POOL_TOLERANCE, "communicator handles were leaked");
    wait_for_all_ranks();
    CHECK_EQ(count_directory_entries("."), 1);
}

TEST(a_duplicate_needs_no_new_communicator, DEFAULT_SHAREDFP)
{
    MPI_Comm comm;
    MPI_File file = open_file("data", CREATE);
    close_file(&file);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    /* Across nodes, Open MPI 5.0 creates internal communicators in the first reduction. */
    MPI_Allreduce(MPI_IN_PLACE, &(int){}, 1, MPI_INT, MPI_SUM, comm);
    int initial_handle = probe_next_comm_handle();
    file = open_on_comm(comm, "data", CREATE, MPI_INFO_NULL);
    CHECK_EQ(probe_next_comm_handle(), initial_handle);
    close_file(&file);
    MPI_Comm_free(&comm);
}

TEST(many_files_open_simultaneously, NO_REQUIREMENTS)
{
    MPI_File files[70];
    for (int i = 0; i < ARRAY_LENGTH(files); i++)
        files[i] = open_file(format_string("data%d", i), CREATE);
    for (int i = 0; i < ARRAY_LENGTH(files); i++)
        transfer_data(&shared_routines[i % 4], WRITE, files[i], 0, make_filled(1, i), 1, MPI_BYTE);
    /* The files are closed neither in the order of opening nor in its reverse. */
    for (int i = 0; i < ARRAY_LENGTH(files); i++)
        REQUIRE_OK(MPI_File_close(&files[i * 3 % ARRAY_LENGTH(files)]));
    wait_for_all_ranks();
    for (int i = 0; i < ARRAY_LENGTH(files); i++)
        CHECK_FILE(format_string("data%d", i), make_filled(rank_count, i), rank_count);
    CHECK_EQ(count_directory_entries("."), ARRAY_LENGTH(files));
}

/* Closing an io_uring would interrupt a system call a few milliseconds later. */
TEST(closing_interrupts_no_later_system_call, NO_REQUIREMENTS)
{
    enum { SIZE = 2400, TIMEOUT_MILLISECONDS = 100 };
    write_posix_file("data", make_pattern(2 * (size_t)SIZE, 1), 2 * (size_t)SIZE);
    MPI_File file = open_with_hints("data", "romio_ds_read=disable");
    set_strided_view(file, (struct strided_view){0, 24, 48});
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, test_alloc(SIZE), SIZE, MPI_BYTE), SIZE);
    close_file(&file);
    int epoll_fd = epoll_create1(0);
    CHECK_EQ(epoll_wait(epoll_fd, &(struct epoll_event){}, 1, TIMEOUT_MILLISECONDS), 0);
    close(epoll_fd);
}
