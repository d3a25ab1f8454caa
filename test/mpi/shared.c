/* The shared file pointer. */
#include "test/support/test.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most of these tests use a view that skips a header and then selects two ints out of every three. */
enum { HEADER_INTS = 2, MAX_INTS = 2048 };

static int get_int_index(int etype)
{
    return HEADER_INTS + etype / 2 * 3 + etype % 2;
}

static MPI_File open_sparse(const char *name, int mode)
{
    MPI_File file = open_file(name, mode);
    set_view(file, HEADER_INTS * sizeof(int), MPI_INT,
             make_resized(make_contiguous(2, MPI_INT), 3 * sizeof(int)));
    return file;
}

/* Returns a file image in which the view selects the numbers 1 to `count`. */
static int *make_numbered_image(int count, size_t *size)
{
    *size = count ? (get_int_index(count - 1) + 1) * sizeof(int) : 0;
    int *image = test_alloc(*size);
    for (int i = 0; i < count; i++)
        image[get_int_index(i)] = i + 1;
    return image;
}

static void check_numbered_file(const char *name, int count)
{
    size_t size;
    const int *image = make_numbered_image(count, &size);
    CHECK_FILE(name, image, size);
}

static void write_numbered_file(const char *name, int count)
{
    size_t size;
    const int *image = make_numbered_image(count, &size);
    write_posix_file(name, image, size);
}

static void check_pointer(MPI_File file, MPI_Offset expected)
{
    if (test_config.features & SHARED_COUNTER)
        CHECK_EQ(get_shared_position(file), expected);
    wait_for_all_ranks();
}

/* The counts are uneven and often zero. In round 2, they are zero on every rank. */
static int get_int_count(int owner_rank, int round)
{
    return round == 2 ? 0 : (3 * owner_rank + 2 * round + 1) % 5;
}

static void transfer_numbers(const struct access_routine *routine, enum direction direction, MPI_File file,
                             int first, int count)
{
    int expected[5] = {}, read_data[5] = {};
    for (int i = 0; i < count; i++)
        expected[i] = first + i + 1;
    CHECK_EQ(
        transfer_data(routine, direction, file, 0, direction == READ ? read_data : expected, count, MPI_INT),
        count * sizeof(int));
    if (direction == READ)
        CHECK_BYTES(read_data, expected, sizeof expected);
}

/* Returns the number of ints transferred. A collective seek after each independent call orders the ranks. */
static int transfer_in_rank_order(const struct access_routine *routine, enum direction direction,
                                  MPI_File file)
{
    int next = 0;
    for (int round = 0; round < 4; round++) {
        set_context("%s, direction %d, round %d", routine->name, direction, round);
        for (int owner_rank = 0; owner_rank < rank_count; next += get_int_count(owner_rank++, round)) {
            if (owner_rank == rank)
                transfer_numbers(routine, direction, file, next, get_int_count(owner_rank, round));
            if (!routine->collective)
                REQUIRE_OK(MPI_File_seek_shared(file, 0, MPI_SEEK_CUR));
        }
        check_pointer(file, next);
    }
    CHECK_EQ(get_position(file), 0);
    return next;
}

TEST(writes_with_uneven_counts, NO_REQUIREMENTS)
{
    EACH (routine, shared_routines) {
        const char *name = make_filename();
        MPI_File file = open_sparse(name, CREATE);
        int count = transfer_in_rank_order(routine, WRITE, file);
        close_file(&file);
        check_numbered_file(name, count);
    }
}

TEST(reads_with_uneven_counts, NO_REQUIREMENTS)
{
    write_numbered_file("data", MAX_INTS);
    EACH (routine, shared_routines) {
        if (!routine->collective && !(test_config.features & SHARED_COUNTER))
            continue;
        MPI_File file = open_sparse("data", MPI_MODE_RDWR);
        transfer_in_rank_order(routine, READ, file);
        close_file(&file);
    }
}

TEST(racing_readers_get_each_item_once, SHARED_COUNTER)
{
    int *read_counts = test_alloc((MAX_INTS + 1) * sizeof *read_counts), value = 0;
    write_numbered_file("data", MAX_INTS / 8);
    MPI_File file = open_sparse("data", MPI_MODE_RDONLY);
    for (int i = 0; transfer_data(&shared_routines[i % 2], READ, file, 0, &value, 1, MPI_INT) > 0; i++) {
        REQUIRE(value > 0 && value <= MAX_INTS);
        read_counts[value]++;
    }
    close_file(&file);
    MPI_Allreduce(MPI_IN_PLACE, read_counts, MAX_INTS + 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 1; i <= MAX_INTS / 8; i++)
        CHECK(read_counts[i] == 1, "item %d was read %d times", i, read_counts[i]);
}

TEST(ordered_read_across_eof, NO_REQUIREMENTS)
{
    write_numbered_file("data", 3);
    MPI_File file = open_sparse("data", MPI_MODE_RDWR);
    for (const struct access_routine *routine = &shared_routines[2];
         routine < shared_routines + ARRAY_LENGTH(shared_routines); routine++) {
        int read_data[2] = {}, expected_count = rank == 0 ? 2 : rank == 1;
        REQUIRE_OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
        CHECK_EQ(transfer_data(routine, READ, file, 0, read_data, 2, MPI_INT), expected_count * sizeof(int));
        for (int i = 0; i < 2; i++)
            CHECK_EQ(read_data[i], i < expected_count ? 2 * rank + i + 1 : 0);
    }
    close_file(&file);
}

TEST(seeks, NO_REQUIREMENTS)
{
    static const struct {
        int offset, whence, expected_position;
    } seeks[] = {{0, MPI_SEEK_END, 101},
                 {4, MPI_SEEK_SET, 4},
                 {9, MPI_SEEK_CUR, 14},
                 {-40, MPI_SEEK_END, 61},
                 {-62, MPI_SEEK_CUR, 0}};
    write_numbered_file("data", 101);
    MPI_File file = open_sparse("data", MPI_MODE_RDWR);
    EACH (seek, seeks) {
        int read_data = 0, count = rank == rank_count - 1;
        set_context("offset %d, whence %d", seek->offset, seek->whence);
        REQUIRE_OK(MPI_File_seek_shared(file, seek->offset, seek->whence));
        CHECK_CLASS(MPI_File_seek_shared(file, -200, MPI_SEEK_CUR), MPI_ERR_ARG);
        check_pointer(file, seek->expected_position);
        REQUIRE_OK(MPI_File_read_ordered(file, &read_data, count, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(read_data, count && seek->expected_position < 101 ? seek->expected_position + 1 : 0);
    }
    close_file(&file);
}

TEST(seek_arguments_must_match, MULTIPLE_RANKS)
{
    static const int whences[] = {MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END};
    static const MPI_Offset offsets[] = {0, 1, INT64_C(1) << 32, INT64_C(1) << 62, INT64_MAX};
    bool is_last = rank == rank_count - 1;
    write_numbered_file("data", 9);
    MPI_File file = open_sparse("data", MPI_MODE_RDWR);
    REQUIRE_OK(MPI_File_seek_shared(file, 3, MPI_SEEK_SET));
    EACH (whence, whences)
        EACH (last_whence, whences)
            EACH (last_offset, offsets) {
                set_context("whence %d; last rank: whence %d, offset %lld", *whence, *last_whence,
                            (long long)*last_offset);
                if (*last_offset != 0 || last_whence != whence)
                    CHECK_CLASS(MPI_File_seek_shared(file, is_last ? *last_offset : 0,
                                                     is_last ? *last_whence : *whence),
                                MPI_ERR_NOT_SAME);
            }
    check_pointer(file, 3);
    close_file(&file);
}

TEST(set_view_resets_the_pointer, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_write_shared(file, "aaaa", 4, MPI_CHAR, MPI_STATUS_IGNORE));
    set_view(file, 4 * (MPI_Offset)rank_count, MPI_CHAR, MPI_CHAR);
    check_pointer(file, 0);
    REQUIRE_OK(MPI_File_write_shared(file, "b", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", memset(make_filled(5 * (size_t)rank_count, 'b'), 'a', 4 * (size_t)rank_count),
               5 * (size_t)rank_count);
}

TEST(append_starts_at_the_end, NO_REQUIREMENTS)
{
    uint8_t *image = memset(make_filled(33 + rank_count, 'n'), 'o', 33);
    write_posix_file("data", image, 33);
    MPI_File file = open_file("data", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    REQUIRE_OK(MPI_File_write_shared(file, "n", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", image, 33 + rank_count);
}

TEST(sync_flushes_shared_writes, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_write_shared(file, "s", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_sync(file));
    wait_for_all_ranks();
    CHECK_FILE("data", make_filled(rank_count, 's'), rank_count);
    close_file(&file);
}

TEST(sequential_views_start_at_the_pointer, NO_REQUIREMENTS)
{
    const MPI_Datatype types[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT};
    uint8_t *image = make_pattern(11 * (size_t)rank_count, 1), *read_data = test_alloc(8);
    for (int direction = WRITE; direction >= READ; direction--) {
        int mode = direction == WRITE ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, size;
        MPI_Offset start = 0, displacement;
        MPI_File file = open_file("data", mode | MPI_MODE_SEQUENTIAL);
        EACH (type, types) {
            MPI_Datatype etype, filetype;
            MPI_Type_size(*type, &size);
            uint8_t *local_data = image + start + (ptrdiff_t)rank * size;
            set_view(file, MPI_DISPLACEMENT_CURRENT, *type, *type);
            REQUIRE_OK(MPI_File_get_view(file, &displacement, &etype, &filetype,
                                         test_alloc(MPI_MAX_DATAREP_STRING)));
            CHECK_EQ(displacement, start);
            transfer_data(&shared_routines[2], direction, file, 0,
                          direction == WRITE ? local_data : read_data, 1, *type);
            CHECK_BYTES(read_data, local_data, direction == READ ? size : 0);
            start += (MPI_Offset)rank_count * size;
        }
        close_file(&file);
    }
    CHECK_FILE("data", image, 11 * (size_t)rank_count);
}

/* Neither files with equal base names nor two handles of one file may share a counter. */
TEST(each_handle_has_its_own_pointer, NO_REQUIREMENTS)
{
    static const char *const names[] = {"data", "sub/data", "data"};
    MPI_File files[3];
    REQUIRE(rank != 0 || mkdir("sub", 0700) == 0);
    wait_for_all_ranks();
    for (int i = 0; i < 3; i++)
        files[i] = open_file(names[i], CREATE);
    REQUIRE(chdir("sub") == 0);
    for (int i = 0; i < 3; i++)
        REQUIRE_OK(MPI_File_write_shared(files[i], "xxx", i + 1, MPI_CHAR, MPI_STATUS_IGNORE));
    EACH (file, files)
        close_file(file);
    CHECK_FILE("data", make_filled(2 * (size_t)rank_count, 'x'), 2 * (size_t)rank_count);
    CHECK_FILE("../data", make_filled(3 * (size_t)rank_count, 'x'), 3 * (size_t)rank_count);
    CHECK_EQ(count_directory_entries("."), 1);
    CHECK_EQ(count_directory_entries(".."), 2);
}

TEST(subcommunicators_have_separate_pointers, MULTIPLE_RANKS)
{
    MPI_Comm subcomm;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &subcomm);
    MPI_File file = open_on_comm(subcomm, rank % 2 ? "odd" : "even", CREATE, MPI_INFO_NULL);
    EACH (routine, shared_routines)
        transfer_data(routine, WRITE, file, 0, make_filled(1, rank % 2), 1, MPI_BYTE);
    close_file(&file);
    MPI_Comm_free(&subcomm);
    CHECK_FILE("odd", make_filled(4 * (size_t)rank_count, 1), 4 * (size_t)(rank_count / 2));
    CHECK_FILE("even", make_filled(4 * (size_t)rank_count, 0), 4 * (size_t)(rank_count - rank_count / 2));
}

TEST(idle_rank_with_an_empty_view_joins_ordered_writes, MULTIPLE_RANKS)
{
    bool is_idle = rank == rank_count - 1;
    MPI_File file = open_file("data", CREATE);
    set_view(file, 0, MPI_BYTE, make_contiguous(is_idle ? 0 : 1, MPI_BYTE));
    for (int i = 0; i < 2; i++)
        REQUIRE_OK(MPI_File_write_ordered(file, make_filled(1, 7), !is_idle, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK_FILE("data", make_filled(2 * (size_t)rank_count, 7), 2 * (size_t)(rank_count - 1));
}

/* Across nodes, each group size results in a different reduction tree. */
TEST(ordered_writes_in_groups_of_every_size, MULTIPLE_RANKS)
{
    for (int group_size = 2; group_size <= rank_count; group_size++) {
        MPI_Comm group;
        const char *name = make_filename();
        int size = group_size * (group_size + 1) / 2;
        uint8_t *image = make_pattern(size, group_size);
        MPI_Comm_split(MPI_COMM_WORLD, rank < group_size, rank, &group);
        if (rank < group_size) {
            MPI_File file = open_on_comm(group, name, CREATE, MPI_INFO_NULL);
            REQUIRE_OK(MPI_File_write_ordered(file, image + rank * (rank + 1) / 2, rank + 1, MPI_BYTE,
                                              MPI_STATUS_IGNORE));
            REQUIRE_OK(MPI_File_close(&file));
        }
        MPI_Comm_free(&group);
        wait_for_all_ranks();
        CHECK_FILE(name, image, size);
    }
}

/* The other ranks wait outside MPI, so an implementation that depends on their progress would deadlock. */
TEST(write_shared_needs_no_progress_on_other_ranks, MULTIPLE_RANKS)
{
    MPI_File file = open_file("data", CREATE);
    if (rank == rank_count - 1) {
        REQUIRE_OK(MPI_File_write_shared(file, "alone", 5, MPI_CHAR, MPI_STATUS_IGNORE));
        /* On GlusterFS, a concurrent lookup can complete the directory first, and mkdir then fails with
         * EEXIST. */
        REQUIRE(mkdir("finished", 0700) == 0 || errno == EEXIST);
    }
    while (access("finished", F_OK) != 0)
        usleep(1000);
    close_file(&file);
    CHECK_FILE("data", "alone", 5);
}

TEST(relaxed_ordering_hint_selects_logs, DEFAULT_SHAREDFP)
{
    MPI_Offset offset;
    char byte;
    MPI_File file = open_with_hints("data", "OMPIO_SHAREDFP_RELAXED_ORDERING=true");
    CHECK_STRING(get_hint(file, "sluice_sharedfp"), "individual");
    REQUIRE_OK(MPI_File_write_shared(file, "r", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_get_position_shared(file, &offset), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_read_shared(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE),
                MPI_ERR_UNSUPPORTED_OPERATION);
    close_file(&file);
    CHECK_FILE("data", make_filled(rank_count, 'r'), rank_count);
    CHECK_EQ(count_directory_entries("."), 1);
}
