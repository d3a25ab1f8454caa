/* The size of a file, and its modification time. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sys/stat.h>

TEST(set_size_truncates_and_extends, NO_REQUIREMENTS)
{
    uint8_t *image = make_pattern(20000, 1);
    write_posix_file("data", image, 9000);
    MPI_File file = open_file("data", MPI_MODE_RDWR);
    REQUIRE_OK(MPI_File_seek(file, 8000, MPI_SEEK_SET));
    REQUIRE_OK(MPI_File_set_size(file, 4097));
    CHECK_EQ(get_file_size(file), 4097);
    wait_for_all_ranks();
    REQUIRE_OK(MPI_File_set_size(file, 20000));
    CHECK_EQ(get_file_size(file), 20000);
    CHECK_EQ(get_position(file), 8000);
    close_file(&file);
    memset(image + 4097, 0, 20000 - 4097);
    CHECK_FILE("data", image, 20000);
}

TEST(preallocate_grows_but_never_shrinks, NO_REQUIREMENTS)
{
    static const int steps[][2] = {{0, 3000}, {100, 3000}, {70001, 70001}, {5000, 70001}};
    uint8_t *image = memcpy(test_alloc(70001), make_pattern(3000, 1), 3000);
    write_posix_file("data", image, 3000);
    MPI_File file = open_file("data", MPI_MODE_WRONLY);
    EACH (step, steps) {
        REQUIRE_OK(MPI_File_preallocate(file, (*step)[0]));
        CHECK_EQ(get_file_size(file), (*step)[1]);
        wait_for_all_ranks();
    }
    close_file(&file);
    CHECK_FILE("data", image, 70001);
}

TEST(size_is_exact_after_every_write, SINGLE_NODE)
{
    const int sizes[] = {1, 4095, 4096, get_large_size() + 1, 7};
    uint8_t *data = make_pattern(get_large_size() + 1, 1);
    MPI_Offset end = 0;
    MPI_File file = open_file("data", CREATE);
    EACH (routine, basic_routines)
        EACH (size, sizes) {
            struct stat stat_buffer;
            set_context("%s of %d", routine->name, *size);
            transfer_data(routine, WRITE, file, end + (MPI_Offset)rank * *size, data, *size, MPI_BYTE);
            end += (MPI_Offset)rank_count * *size;
            wait_for_all_ranks();
            REQUIRE(stat("data", &stat_buffer) == 0);
            CHECK_EQ(stat_buffer.st_size, end);
            CHECK_EQ(get_file_size(file), end);
            wait_for_all_ranks();
        }
    close_file(&file);
}

TEST(offsets_exceed_32_bits, NO_REQUIREMENTS)
{
    const MPI_Offset large_offset = (MPI_Offset)5 << 30;
    int write_data[2] = {rank + 1, -rank - 1}, read_data[2];
    MPI_File file = open_file("data", CREATE);
    /* The second int is 5 GiB after the first. */
    set_view(file, large_offset + rank * (MPI_Offset)sizeof(int), MPI_INT,
             make_resized(MPI_INT, large_offset));
    EACH (routine, access_routines) {
        set_context("%s", routine->name);
        write_data[0] += 100;
        transfer_data(routine, WRITE, file, 0, write_data, 2, MPI_INT);
        CHECK_EQ(transfer_data(routine, READ, file, 0, read_data, 2, MPI_INT), sizeof read_data);
        CHECK_BYTES(read_data, write_data, sizeof read_data);
    }
    synchronize_writes(file, MPI_COMM_WORLD);
    CHECK_EQ(get_file_size(file), 2 * large_offset + rank_count * (MPI_Offset)sizeof(int));
    set_view(file, 0, MPI_BYTE, MPI_BYTE);
    REQUIRE_OK(MPI_File_read_at(file, 2 * large_offset + rank * (MPI_Offset)sizeof(int), read_data, 1,
                                MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(read_data[0], write_data[1]);
    close_file(&file);
}

static void overwrite_with_small_calls(MPI_File file, uint8_t *data)
{
    for (int i = 0; i < 2000; i++)
        REQUIRE_OK(MPI_File_write_at(file, 64 * (MPI_Offset)(i % 16), data, 64, MPI_BYTE, MPI_STATUS_IGNORE));
}

/* A store into a dirty page causes no fault and so no mtime update; make and rsync could miss the change. */
TEST(overwriting_updates_the_modification_time, SINGLE_NODE)
{
    const struct timespec old_times[2] = {{.tv_sec = 1000}, {.tv_sec = 1000}};
    struct stat stat_buffer;
    uint8_t *data = make_pattern(MIB, 1);
    write_posix_file("data", data, MIB);
    MPI_File file = open_file("data", MPI_MODE_RDWR);
    overwrite_with_small_calls(file, data);
    wait_for_all_ranks();
    REQUIRE(rank != 0 || utimensat(AT_FDCWD, "data", old_times, 0) == 0);
    wait_for_all_ranks();
    overwrite_with_small_calls(file, data + 1);
    close_file(&file);
    REQUIRE(stat("data", &stat_buffer) == 0);
    CHECK(stat_buffer.st_mtime > old_times[1].tv_sec, "st_mtime was not updated by the writes");
}
