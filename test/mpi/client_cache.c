/* A node's cached pages and directory entries never hide or overwrite changes from another node. */
#include "test/support/test.h"

#include <sys/stat.h>

static void write_file_locally(const char *name, char value)
{
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_write_at(file, 0, &value, 1, MPI_CHAR, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_close(&file));
}

static void check_contents(MPI_Comm comm, const char *name, const void *expected, int size)
{
    uint8_t *actual = make_filled(size, UNTOUCHED);
    MPI_File file = open_on_comm(comm, name, MPI_MODE_RDONLY, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_read_at(file, 0, actual, size, MPI_BYTE, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_close(&file));
    CHECK_BYTES(actual, expected, size);
    wait_for_all_ranks();
}

TEST(preallocation_overwrites_nothing, MULTIPLE_RANKS)
{
    enum { OLD_SIZE = 100, SIZE = 64 * KIB };
    uint8_t *expected = make_pattern(SIZE, 1);
    write_posix_file("data", expected, OLD_SIZE);
    MPI_File file = open_file("data", MPI_MODE_RDWR);
    REQUIRE_OK(MPI_File_preallocate(file, SIZE));
    if (rank == rank_count - 1)
        transfer_data(access_routines, WRITE, file, OLD_SIZE, expected + OLD_SIZE, SIZE - OLD_SIZE, MPI_BYTE);
    wait_for_all_ranks();
    close_file(&file);
    check_contents(MPI_COMM_WORLD, "data", expected, SIZE);
}

TEST(reopen_after_concurrent_writes_to_one_page, MULTIPLE_RANKS)
{
    enum { BLOCK_SIZE = 1000, ROUND_COUNT = 12 };
    /* The first rounds write new files; the later ones rewrite a file whose pages the nodes have cached. */
    const char *name = nullptr;
    for (int round = 0; round < ROUND_COUNT; round++) {
        uint8_t *expected = make_pattern((size_t)BLOCK_SIZE * rank_count, round);
        name = round < ROUND_COUNT / 2 ? make_filename() : name;
        MPI_File file = open_file(name, MPI_MODE_CREATE | MPI_MODE_WRONLY);
        transfer_data(&basic_routines[round % 2], WRITE, file, (MPI_Offset)rank * BLOCK_SIZE,
                      expected + (size_t)rank * BLOCK_SIZE, BLOCK_SIZE, MPI_BYTE);
        close_file(&file);
        check_contents(MPI_COMM_WORLD, name, expected, BLOCK_SIZE * rank_count);
    }
}

TEST(delete_after_a_failed_open, MULTIPLE_RANKS)
{
    static const char *const names[] = {"data", "directory/data"};
    EACH (name, names) {
        MPI_File file;
        CHECK_CLASS(try_open(MPI_COMM_SELF, *name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                    MPI_ERR_NO_SUCH_FILE);
        wait_for_all_ranks();
        if (rank == 0) {
            REQUIRE(!strchr(*name, '/') || mkdir("directory", 0700) == 0);
            write_file_locally(*name, 'a');
        }
        wait_for_all_ranks();
        if (rank == rank_count - 1)
            CHECK_CLASS(MPI_File_delete(*name, MPI_INFO_NULL), MPI_SUCCESS);
        wait_for_all_ranks();
        CHECK_CLASS(try_open(MPI_COMM_SELF, *name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                    MPI_ERR_NO_SUCH_FILE);
        CHECK_CLASS(MPI_File_delete(*name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    }
}

/* This models checkpoint rotation: the old file continues to exist under another name. */
TEST(open_and_delete_after_a_rename, MULTIPLE_RANKS)
{
    static const char *const renamed[] = {"directory/data", "directory"};
    if (rank == 0) {
        REQUIRE(mkdir("directory", 0700) == 0);
        write_file_locally("directory/data", 'a');
    }
    wait_for_all_ranks();
    check_contents(MPI_COMM_WORLD, "directory/data", "a", 1);
    for (int i = 0; i < ARRAY_LENGTH(renamed); i++) {
        set_context("%s", renamed[i]);
        char value = (char)('b' + i);
        if (rank == 0) {
            REQUIRE(rename(renamed[i], format_string("backup%d", i)) == 0);
            mkdir("directory", 0700);
            write_file_locally("directory/data", value);
        }
        wait_for_all_ranks();
        check_contents(MPI_COMM_WORLD, "directory/data", &value, 1);
    }
    if (rank == rank_count - 1)
        REQUIRE_OK(MPI_File_delete("directory/data", MPI_INFO_NULL));
    wait_for_all_ranks();
    check_contents(MPI_COMM_WORLD, "backup1/data", "b", 1);
}
