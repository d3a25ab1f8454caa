/* Opening, closing and deleting. */
#include "test/filesystems/lookup.h"
#include "test/support/test.h"

#include <sys/stat.h>
#include <unistd.h>

TEST(handle_reports_mode_and_group, NO_REQUIREMENTS)
{
    static const int modes[] = {
        CREATE | MPI_MODE_EXCL,
        MPI_MODE_RDONLY,
        MPI_MODE_WRONLY,
        MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN,
        MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL,
        MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_CREATE,
    };
    EACH (mode, modes) {
        MPI_Group group, world;
        int reported, relation;
        set_context("mode %d", *mode);
        MPI_File file = open_file("data", *mode);
        REQUIRE_OK(MPI_File_get_amode(file, &reported));
        CHECK_EQ(reported, *mode);
        REQUIRE_OK(MPI_File_get_group(file, &group));
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_compare(group, world, &relation);
        CHECK_EQ(relation, MPI_IDENT);
        MPI_Group_free(&group);
        MPI_Group_free(&world);
#if MPI_ABI_VERSION < 1
        CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file, "MPI_File_f2c(MPI_File_c2f(file)) differs from file");
#endif
#if MPI_VERSION >= 5
        CHECK(MPI_File_fromint(MPI_File_toint(file)) == file,
              "MPI_File_fromint(MPI_File_toint(file)) differs from file");
#endif
        close_file(&file);
    }
}

TEST(differing_modes_create_nothing, MULTIPLE_RANKS)
{
    MPI_File file;
    int mode = rank == rank_count - 1 ? MPI_MODE_RDONLY : CREATE;
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &file), MPI_ERR_NOT_SAME);
    CHECK_EQ(count_directory_entries("."), 0);
}

TEST(create_preserves_existing_contents, NO_REQUIREMENTS)
{
    const uint8_t *contents = make_pattern(5000, 1);
    write_posix_file("data", contents, 5000);
    MPI_File file = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    CHECK_EQ(get_file_size(file), 5000);
    CHECK_EQ(get_position(file), 0);
    close_file(&file);
    CHECK_FILE("data", contents, 5000);
}

TEST(append_starts_at_the_end, NO_REQUIREMENTS)
{
    uint8_t *image = make_pattern(77 + rank_count, 1);
    write_posix_file("data", image, 77);
    MPI_File file = open_file("data", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    /* There is no barrier: a fast rank's write must not change a slow rank's initial position. */
    CHECK_EQ(get_position(file), 77);
    REQUIRE_OK(MPI_File_seek(file, rank, MPI_SEEK_CUR));
    REQUIRE_OK(MPI_File_write(file, image + 77 + rank, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    /* Unlike O_APPEND, MPI_MODE_APPEND does not force later writes to the end of the file. */
    image[rank] = 0;
    REQUIRE_OK(MPI_File_write_at(file, rank, image + rank, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    memset(image, 0, rank_count);
    CHECK_FILE("data", image, 77 + rank_count);
}

TEST(delete_on_close_survives_chdir, NO_REQUIREMENTS)
{
    char *directory = getcwd(test_alloc(4096), 4096);
    MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    REQUIRE_OK(MPI_File_write_at_all(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    REQUIRE(directory && chdir("..") == 0);
    close_file(&file);
    CHECK_EQ(count_directory_entries(directory), 0);
}

TEST(delete_on_close_survives_a_renamed_directory, SINGLE_NODE)
{
    REQUIRE(rank != 0 || mkdir("before", 0700) == 0);
    wait_for_all_ranks();
    REQUIRE(chdir("before") == 0);
    MPI_File file = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    wait_for_all_ranks();
    REQUIRE(rank != 0 || rename("../before", "../after") == 0);
    close_file(&file);
    CHECK_EQ(count_directory_entries("."), 0);
}

TEST(two_handles_may_both_delete_on_close, NO_REQUIREMENTS)
{
    MPI_File first = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File second = open_file("data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    CHECK_EQ(try_close(&first), MPI_SUCCESS);
    CHECK_EQ(try_close(&second), MPI_SUCCESS);
    CHECK(is_deleted("data"), "the file exists after both handles were closed");
}

TEST(delete_removes_the_file, NO_REQUIREMENTS)
{
    write_posix_file("data", "x", 1);
    if (rank == rank_count - 1)
        REQUIRE_OK(MPI_File_delete("data", MPI_INFO_NULL));
    wait_for_all_ranks();
    CHECK_EQ(count_directory_entries("."), 0);
    CHECK_CLASS(MPI_File_delete("data", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
}

TEST(file_outlives_its_communicator, NO_REQUIREMENTS)
{
    MPI_Comm reversed;
    uint8_t *image = make_pattern(2 * (size_t)rank_count, 1);
    int reversed_rank = rank_count - 1 - rank;
    MPI_Comm_split(MPI_COMM_WORLD, 0, reversed_rank, &reversed);
    MPI_File file = open_on_comm(reversed, "data", CREATE, MPI_INFO_NULL);
    MPI_Comm_free(&reversed);
    REQUIRE_OK(MPI_File_write_ordered(file, image + reversed_rank, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_write_at_all(file, rank_count + rank, image + rank_count + rank, 1, MPI_BYTE,
                                     MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", image, 2 * (size_t)rank_count);
}

static int count_copy(MPI_Comm, int, void *copy_count, void *, void *, int *copied)
{
    ++*(int *)copy_count;
    *copied = false;
    return MPI_SUCCESS;
}

/* A copied attribute would outlive the file, because Sluice caches its communicator for the next open. */
TEST(user_attributes_are_not_copied, NO_REQUIREMENTS)
{
    MPI_Comm comm;
    int key, copy_count = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copy_count);
    MPI_Comm_set_attr(comm, key, nullptr);
    MPI_File file = open_on_comm(comm, "data", CREATE, MPI_INFO_NULL);
    close_file(&file);
    CHECK_EQ(copy_count, 0);
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);
}

TEST(user_receives_match_no_internal_message, MULTIPLE_RANKS)
{
    MPI_Request request;
    int actual = -1, arrived;
    MPI_Irecv(&actual, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, make_interleaved_view(rank, 4, 0));
    EACH (routine, basic_routines)
        transfer_data(routine, WRITE, file, 0, make_pattern(400, 1), 400, MPI_BYTE);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived, "a wildcard receive matched an internal message of the library");
    close_file(&file);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(actual, rank);
}
