/* Tests on a small file system that runs out of space. test/faults/small-disk creates it. */
#include "test/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int get_capacity()
{
    struct statvfs disk;
    REQUIRE(statvfs(".", &disk) == 0 && disk.f_blocks * disk.f_frsize <= 32 * (size_t)MIB);
    return (int)(disk.f_blocks * disk.f_frsize);
}

/* Writes until the disk is full. The data of each successful call must be in the file. */
static void fill_disk(const struct access_routine *routine, int call_bytes, int block, bool sparse)
{
    int total_bytes = (2 * get_capacity() / rank_count / call_bytes + 1) * call_bytes, written = 0,
        code = MPI_SUCCESS;
    uint8_t *write_data = make_pattern(total_bytes, rank), *read_data = test_alloc(total_bytes);
    set_context("%s, calls of %d, blocks of %d, sparse %d", routine->name, call_bytes, block, sparse);
    MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    /* In a sparse file, the allocation failure occurs on a store into a mapping. */
    REQUIRE_OK(MPI_File_set_size(file, sparse ? (MPI_Offset)total_bytes * rank_count : 0));
    set_strided_view(file, make_interleaved_view(rank, block, 0));
    for (bool is_full = false; !is_full && written < total_bytes;
         written += code == MPI_SUCCESS ? call_bytes : 0) {
        code =
            try_transfer(routine, WRITE, file, written, write_data + written, call_bytes, MPI_BYTE, nullptr);
        is_full = routine->collective ? sum_over_ranks(code != MPI_SUCCESS) > 0 : code != MPI_SUCCESS;
    }
    if (code != MPI_SUCCESS)
        CHECK_CLASS(code, MPI_ERR_NO_SPACE);
    CHECK(sum_over_ranks(code != MPI_SUCCESS) > 0, "writing twice the disk's capacity returned no error");
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, written, MPI_BYTE), written);
    CHECK_BYTES(read_data, write_data, written);
    wait_for_all_ranks();

    REQUIRE_OK(MPI_File_set_size(file, 0));
    REQUIRE_OK(MPI_File_sync(file));
    transfer_data(routine, WRITE, file, 0, write_data, KIB, MPI_BYTE);
    close_file(&file);
    free_test_allocations();
}

TEST(writes_fail_with_no_space, NO_REQUIREMENTS)
{
    EACH (routine, basic_routines)
        for (int sparse = 0; sparse < 2; sparse++) {
            fill_disk(routine, 2 * MIB, 2 * MIB, sparse);
            fill_disk(routine, 512 * KIB, 256, sparse);
        }
}

TEST(a_full_disk_raises_no_signal_while_all_are_blocked, NO_REQUIREMENTS)
{
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &saved_mask);
    fill_disk(access_routines, 64, 64, true);
    fill_disk(access_routines, 512 * KIB, 256, true);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
}

TEST(a_strided_write_succeeds_if_its_bytes_fit, NO_REQUIREMENTS)
{
    enum { EXTENT_LENGTH = 64 * KIB };
    int size = get_capacity() / 2 / EXTENT_LENGTH * EXTENT_LENGTH;
    MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    set_strided_view(file, (struct strided_view){0, EXTENT_LENGTH, 4 * EXTENT_LENGTH});
    if (rank == 0)
        CHECK_EQ(transfer_data(access_routines, WRITE, file, 0, make_filled(size, 'x'), size, MPI_BYTE),
                 size);
    close_file(&file);
}

TEST(a_large_write_that_fails_leaves_only_its_own_bytes, NO_REQUIREMENTS)
{
    static const int sizes[] = {12 * MIB, 40 * MIB};
    for (int i = 0; rank == 0 && i < ARRAY_LENGTH(sizes); i++) {
        size_t size;
        uint8_t *write_data = make_pattern(sizes[i], 1);
        MPI_File file = open_on_comm(MPI_COMM_SELF, "data", CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL);
        CHECK_CLASS(MPI_File_write(file, write_data, sizes[i], MPI_BYTE, MPI_STATUS_IGNORE),
                    MPI_ERR_NO_SPACE);
        uint8_t *actual = read_posix_file("data", &size);
        CHECK_BYTES(actual, write_data, size);
        REQUIRE_OK(MPI_File_close(&file));
    }
}

TEST(a_strided_collective_write_that_fails_counts_what_it_wrote, DEFAULT_DISK)
{
    int size = 2 * get_capacity() / rank_count;
    uint8_t *write_data = make_pattern(size, rank), *read_data = test_alloc(size);
    MPI_Status status;
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, make_interleaved_view(rank, 256, 0));
    CHECK_CLASS(MPI_File_write_all(file, write_data, size, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
    int reported_bytes = (int)get_status_bytes(&status);
    CHECK(reported_bytes > size / 8, "the status reports %d bytes, expected more than size / 8",
          reported_bytes);
    CHECK_EQ(transfer_data(access_routines, READ, file, 0, read_data, reported_bytes, MPI_BYTE),
             reported_bytes);
    CHECK_BYTES(read_data, write_data, reported_bytes);
    close_file(&file);
}

TEST(a_converted_write_that_fails_leaves_an_exact_size, NO_REQUIREMENTS)
{
    enum { EXTENT_LENGTH = 16, STRIDE = 32 };
    if (rank > 0)
        return;
    int size = get_capacity(), fd = creat("filler", 0600);
    MPI_Status status;
    REQUIRE(write(fd, test_alloc(MIB), 5 * MIB / 8) > 0 && close(fd) == 0);
    MPI_File file = open_on_comm(MPI_COMM_SELF, "data", CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_set_view(file, 0, MPI_INT,
                                 make_resized(make_contiguous(EXTENT_LENGTH / 4, MPI_INT), STRIDE),
                                 "external32", MPI_INFO_NULL));
    CHECK_CLASS(MPI_File_write(file, make_pattern(size, 1), size / 4, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK(get_file_size(file) <= (get_status_bytes(&status) / EXTENT_LENGTH + 1) * STRIDE,
          "the size is %lld after %lld bytes", (long long)get_file_size(file),
          (long long)get_status_bytes(&status));
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(a_small_collective_write_that_fails_counts_what_it_wrote, DEFAULT_DISK)
{
    for (int call_bytes = 3000; call_bytes <= 7000; call_bytes += 4000) {
        MPI_Status status;
        MPI_Offset offset = (MPI_Offset)rank * call_bytes;
        uint8_t *write_data = make_filled(call_bytes, 'x'), *read_data = test_alloc(call_bytes);
        MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
        while (MPI_File_write_at_all(file, offset, write_data, call_bytes, MPI_BYTE, &status) == MPI_SUCCESS)
            offset += (MPI_Offset)rank_count * call_bytes;
        transfer_data(access_routines, READ, file, offset, read_data, call_bytes, MPI_BYTE);
        CHECK_EQ(get_status_bytes(&status), strnlen((char *)read_data, call_bytes));
        close_file(&file);
    }
}

TEST(small_writes_fail_with_no_space, NO_REQUIREMENTS)
{
    fill_disk(access_routines, 500, 500, false);
    fill_disk(access_routines, 500, 500, true);
}

TEST(failing_coalesced_requests_report_individual_counts, NO_REQUIREMENTS)
{
    enum { CALL_BYTES = 1000, QUEUE_DEPTH = 300 };
    MPI_Request requests[QUEUE_DEPTH];
    uint8_t *write_data = make_filled(CALL_BYTES, 'x'), *read_data = test_alloc(CALL_BYTES);
    MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    MPI_Offset stride = (MPI_Offset)(rank_count + 1) * CALL_BYTES, offset = (MPI_Offset)rank * CALL_BYTES,
               end = 0;
    for (bool is_full = false; !is_full; offset += QUEUE_DEPTH * stride) {
        for (int i = 0; i < QUEUE_DEPTH; i++)
            REQUIRE_OK(MPI_File_iwrite_at(file, offset + i * stride, write_data, CALL_BYTES, MPI_BYTE,
                                          &requests[i]));
        for (int i = 0; i < QUEUE_DEPTH; i++) {
            MPI_Status status;
            int result = MPI_Wait(&requests[i], &status), reported_bytes = (int)get_status_bytes(&status);
            CHECK_EQ(result, reported_bytes == CALL_BYTES ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
            CHECK_EQ(transfer_data(access_routines, READ, file, offset + i * stride, read_data,
                                   reported_bytes, MPI_BYTE),
                     reported_bytes);
            CHECK_BYTES(read_data, write_data, reported_bytes);
            is_full |= result != MPI_SUCCESS;
            end = reported_bytes ? offset + i * stride + reported_bytes : end;
        }
    }
    if (rank_count == 1)
        CHECK_EQ(get_file_size(file), end);
    close_file(&file);
}

/* On tmpfs, even a load from a hole in a mapping allocates a page. */
TEST(holes_can_be_read_on_a_full_disk, NO_REQUIREMENTS)
{
    int size = 2 * get_capacity();
    uint8_t *read_data = make_filled(size, UNTOUCHED);
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_set_size(file, 2 * (MPI_Offset)size));
    set_strided_view(file, (struct strided_view){0, 64, 128});
    CHECK_EQ(transfer_data(&basic_routines[1], READ, file, 0, read_data, size, MPI_BYTE), size);
    CHECK_BYTES(read_data, test_alloc(size), size);
    close_file(&file);
}

TEST(preallocation_fails_with_no_space, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    CHECK_CLASS(MPI_File_preallocate(file, 2 * (MPI_Offset)get_capacity()), MPI_ERR_NO_SPACE);
    close_file(&file);
}
