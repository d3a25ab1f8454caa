/* Single calls of more than 2 GiB, which exceeds both Linux's limit for one system call and INT_MAX. */
#include "test/support/test.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/*
 * An item is 1 MiB of words that contain their own index. Rank 0 has ITEM_COUNT items; the others have one.
 */
enum { ITEM_COUNT = 2050, WORDS_PER_ITEM = MIB / sizeof(uint64_t) };

static bool check_resources()
{
    const uint64_t required_bytes = (uint64_t)5 << 30;
    struct statvfs disk;
    REQUIRE(statvfs(".", &disk) == 0);
    bool is_sufficient = disk.f_bavail * disk.f_frsize > required_bytes &&
                         (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) > required_bytes;
    if (sum_over_ranks(!is_sufficient) == 0)
        return true;
    skip_test("needs 5 GiB of memory and of disk");
    return false;
}

static void check_item_boundaries(const char *name, MPI_Offset start, int item_count, int gap, bool swapped)
{
    int fd = open(name, O_RDONLY);
    for (uint64_t index = 0; index < (uint64_t)item_count * WORDS_PER_ITEM;
         index += index % WORDS_PER_ITEM ? 1 : WORDS_PER_ITEM - 1) {
        uint64_t word = 0;
        off_t offset = (off_t)(start + index * sizeof word + index / WORDS_PER_ITEM * gap);
        CHECK_EQ(pread(fd, &word, sizeof word, offset), sizeof word);
        CHECK_EQ(swapped ? be64toh(word) : word, index);
    }
    close(fd);
}

static void check_round_trip(const struct access_routine *write_routine,
                             const struct access_routine *read_routine, int gap, const char *datarep)
{
    if (!check_resources())
        return;
    int item_count = rank == 0 ? ITEM_COUNT : 1;
    size_t word_count = (size_t)item_count * WORDS_PER_ITEM, mismatch_count = 0;
    uint64_t *data = test_alloc(word_count * sizeof *data);
    MPI_Offset start = (MPI_Offset)(rank_count - 1 - rank) * (MIB + gap);
    MPI_Datatype item = make_contiguous(WORDS_PER_ITEM, MPI_UINT64_T);
    for (size_t i = 0; i < word_count; i++)
        data[i] = i;

    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(
        MPI_File_set_view(file, start, MPI_UINT64_T, make_resized(item, MIB + gap), datarep, MPI_INFO_NULL));
    CHECK_EQ(transfer_data(write_routine, WRITE, file, 0, data, item_count, item), word_count * sizeof *data);
    memset(data, UNTOUCHED, word_count * sizeof *data);
    CHECK_EQ(transfer_data(read_routine, READ, file, 0, data, 1, make_contiguous(item_count, item)),
             word_count * sizeof *data);
    close_file(&file);
    for (size_t i = 0; i < word_count; i++)
        mismatch_count += data[i] != i;
    CHECK_EQ(mismatch_count, 0);
    check_item_boundaries("data", start, item_count, gap, strcmp(datarep, "native") != 0);
}

TEST(contiguous_blocking, NO_REQUIREMENTS)
{
    check_round_trip(&basic_routines[1], &basic_routines[0], 0, "native");
}

TEST(nonblocking, NO_REQUIREMENTS)
{
    check_round_trip(&basic_routines[2], &basic_routines[3], 0, "native");
}

TEST(strided, NO_REQUIREMENTS)
{
    check_round_trip(&basic_routines[0], &basic_routines[1], 64, "native");
}

TEST(converted, NO_REQUIREMENTS)
{
    check_round_trip(&basic_routines[3], &basic_routines[2], 0, "external32");
}

#if MPI_VERSION >= 4
TEST(contiguous_with_a_large_count, NO_REQUIREMENTS)
{
    if (!check_resources())
        return;
    MPI_Count count = rank == 0 ? (MPI_Count)ITEM_COUNT * MIB : 0, actual_count;
    MPI_Status status;
    char *data = test_alloc(count + 1), last_byte = 0;
    data[count - (count > 0)] = 'z';
    MPI_File file = open_file("data", CREATE);
    REQUIRE_OK(MPI_File_write_at_all_c(file, 0, data, count, MPI_BYTE, &status));
    MPI_Get_count_c(&status, MPI_BYTE, &actual_count);
    CHECK_EQ(actual_count, count);
    synchronize_writes(file, MPI_COMM_WORLD);
    CHECK_EQ(
        transfer_data(access_routines, READ, file, (MPI_Offset)ITEM_COUNT * MIB - 1, &last_byte, 1, MPI_BYTE),
        1);
    CHECK_EQ(last_byte, 'z');
    close_file(&file);
}
#endif
