/* Filenames, and the auxiliary files in a file's directory. */
#include "test/filesystems/lookup.h"
#include "test/support/test.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Uses the shared file pointer, because the names of its auxiliary files derive from `name`. */
static void check_filename(const char *name, const char *posix_path)
{
    set_context("%.60s", name);
    MPI_File file = open_file(name, CREATE);
    REQUIRE_OK(MPI_File_write_shared(file, "n", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE(posix_path, make_filled(rank_count, 'n'), rank_count);
    if (rank == 0)
        REQUIRE_OK(MPI_File_delete(name, MPI_INFO_NULL));
    wait_for_all_ranks();
    CHECK(is_deleted(posix_path), "the file exists after MPI_File_delete");
    wait_for_all_ranks();
}

TEST(unusual_names, NO_REQUIREMENTS)
{
    const char *const names[] = {
        "x",
        "-",
        " spaced out ",
        "%n%s%%",
        "gr\u00f6\u00dfe-\u6587\u4ef6",
        "line\nbreak",
        "2024-01-01T09:15:00",
        "a:b",
        "ending:",
        ":starting",
        "./ufs:literal",
        "in:side/data",
        format_string("%0*d", NAME_MAX, 7),
    };
    REQUIRE(rank != 0 || mkdir("in:side", 0700) == 0);
    wait_for_all_ranks();
    EACH (name, names)
        check_filename(*name, *name);
    CHECK_EQ(count_directory_entries("."), 1);
}

TEST(prefix_selects_a_file_system, NO_REQUIREMENTS)
{
    const char *fs = getenv("OMPI_MCA_fs");
    const char *prefixed = format_string("%s:data", fs ? fs : "ufs");
    check_filename(prefixed, "data");
    check_filename(format_string("%s:%s/at:noon", fs ? fs : "ufs", getcwd(test_alloc(PATH_MAX), PATH_MAX)),
                   "at:noon");
    MPI_File file = open_file(prefixed, CREATE);
    CHECK_STRING(get_hint(file, "sluice_fs"), fs ? fs : "ufs");
    close_file(&file);
}

TEST(links_are_followed, NO_REQUIREMENTS)
{
    struct stat stat_buffer;
    if (!create_symlink("target", "link"))
        return;
    MPI_File file = open_file("link", CREATE);
    REQUIRE_OK(MPI_File_write_ordered(file, "l", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK(lstat("link", &stat_buffer) == 0 && S_ISLNK(stat_buffer.st_mode),
          "the symbolic link was removed or replaced");
    CHECK_FILE("target", make_filled(rank_count, 'l'), rank_count);
}

TEST(renamed_file_stays_open, SINGLE_NODE)
{
    const int size = get_large_size();
    uint8_t *image = make_pattern((size_t)size * rank_count, 1);
    MPI_File file = open_file("before", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    wait_for_all_ranks();
    REQUIRE(rank != 0 || rename("before", "after") == 0);
    write_posix_file("before", "other", 5);
    transfer_data(&basic_routines[1], WRITE, file, (MPI_Offset)size * rank, image + (size_t)size * rank, size,
                  MPI_BYTE);
    close_file(&file);
    CHECK_FILE("after", image, (size_t)size * rank_count);
    CHECK_FILE("before", "other", 5);
}

TEST(no_auxiliary_files_without_the_shared_pointer, DEFAULT_SHAREDFP)
{
    MPI_File file = open_file("data", CREATE | MPI_MODE_APPEND);
    set_strided_view(file, make_interleaved_view(rank, 4, 0));
    for (int atomic = 0; atomic < 2; atomic++) {
        REQUIRE_OK(MPI_File_set_atomicity(file, atomic));
        EACH (routine, access_routines)
            transfer_data(routine, WRITE, file, 0, make_pattern(40, 1), 40, MPI_BYTE);
    }
    REQUIRE_OK(MPI_File_sync(file));
    CHECK_EQ(count_directory_entries("."), 1);
    close_file(&file);
}

TEST(romio_prefixes_are_stripped_or_rejected, NO_REQUIREMENTS)
{
    static const char *const removed[] = {"xfs", "XFS", "pvfs2", "panfs", "daos", "ime", "quobyte", "hfs"};
    static const char *const rejected[] = {"testfs:data", "ftp:data", "gsiftp://data"};
    EACH (prefix, removed)
        check_filename(format_string("%s:data", *prefix), "data");
    write_posix_file("data", "kept", 4);
    EACH (name, rejected) {
        MPI_File file;
        CHECK_CLASS(try_open(MPI_COMM_WORLD, *name, CREATE, MPI_INFO_NULL, &file), MPI_ERR_BAD_FILE);
        CHECK_CLASS(MPI_File_delete(*name, MPI_INFO_NULL), MPI_ERR_BAD_FILE);
    }
    CHECK_EQ(count_directory_entries("."), 1);
}
