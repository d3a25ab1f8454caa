/* A write has the side effects of pwrite, and no others. */
#include "test/support/test.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE_BYTES = 4 * KIB, HUGE_PAGE_BYTES = 2 * MIB };

static MPI_File open_private_file(const char **name)
{
    *name = format_string("%s.%d", make_filename(), rank);
    return open_on_comm(MPI_COMM_SELF, *name, CREATE, MPI_INFO_NULL);
}

struct access_pattern {
    int call_count, call_bytes, extent_length, stride, first_offset;
};

/* Each call starts 8 MiB after the previous one. Returns the total size of the pages that the calls write. */
static long long write_access_pattern(MPI_File file, const struct access_pattern *access_pattern)
{
    long long page_count = 0;
    uint8_t *data = make_filled(access_pattern->call_bytes, 'x');
    for (int i = 0; i < access_pattern->call_count; i++) {
        struct strided_view view = {access_pattern->first_offset + i * 4 * HUGE_PAGE_BYTES,
                                    access_pattern->extent_length, access_pattern->stride};
        set_strided_view(file, view);
        transfer_data(access_routines, WRITE, file, 0, data, access_pattern->call_bytes, MPI_BYTE);
        size_t next_page = 0;
        for (int index = 0; index < access_pattern->call_bytes; index++)
            if (get_file_offset(view, index) / PAGE_BYTES >= next_page) {
                next_page = get_file_offset(view, index) / PAGE_BYTES + 1;
                page_count++;
            }
    }
    return page_count * PAGE_BYTES;
}

static const struct access_pattern sparse_patterns[] = {
    {6, 4 * KIB, 64, 128, 0},
    {6, 100 * KIB, 16, 40, 5000},
    {3, 5 * MIB / 2, 128, 256, MIB + 100},
    {3, 3 * MIB, 3 * MIB, 3 * MIB, MIB},
    {3, MIB, 64 * KIB, 256 * KIB, 0},
    {3, 64 * KIB, 128, 3 * PAGE_BYTES, 0},
};

/* With `is_cached`, a read first populates the holes with large folios, if the kernel supports them. */
TEST(a_write_allocates_only_its_pages, SINGLE_NODE)
{
    enum { SIZE = 48 * MIB, METADATA_BYTES = 16 * PAGE_BYTES };
    EACH (access_pattern, sparse_patterns)
        for (int is_cached = false; is_cached <= true; is_cached++) {
            const char *name;
            set_context("calls of %d bytes, stride %d, cached %d", access_pattern->call_bytes,
                        access_pattern->stride, is_cached);
            MPI_File file = open_private_file(&name);
            REQUIRE_OK(MPI_File_set_size(file, SIZE));
            if (is_cached)
                CHECK_EQ(count_bytes(name, 0), SIZE);
            long long expected_bytes = write_access_pattern(file, access_pattern);
            REQUIRE_OK(MPI_File_sync(file));
            REQUIRE_OK(MPI_File_close(&file));
            CHECK(get_allocated_bytes(name) <= expected_bytes + METADATA_BYTES,
                  "%lld bytes are allocated, expected %lld", get_allocated_bytes(name), expected_bytes);
            unlink(name);
            free_test_allocations();
        }
}

/* No rank's extents touch the second half of a huge page. */
TEST(a_collective_write_with_holes_allocates_only_its_pages, SINGLE_NODE | DEFAULT_BUFFERS)
{
    enum { EXTENT_LENGTH = 256, SECTION_COUNT = 6 };
    int extent_count = MIB / EXTENT_LENGTH / rank_count, size = SECTION_COUNT * extent_count * EXTENT_LENGTH;
    MPI_Datatype filetype = make_resized(
        make_vector(extent_count, EXTENT_LENGTH, EXTENT_LENGTH * rank_count, MPI_BYTE), HUGE_PAGE_BYTES);
    EACH (routine, access_routines) {
        const char *name = make_filename();
        set_context("%s", routine->name);
        MPI_File file = open_file(name, CREATE);
        set_view(file, (MPI_Offset)rank * EXTENT_LENGTH, MPI_BYTE, filetype);
        transfer_data(routine, WRITE, file, 0, make_filled(size, 'x'), size, MPI_BYTE);
        REQUIRE_OK(MPI_File_sync(file));
        close_file(&file);
        CHECK_EQ(count_bytes(name, 'x'), size * rank_count);
        CHECK(get_allocated_bytes(name) <= SECTION_COUNT * MIB + 16 * PAGE_BYTES, "%lld bytes are allocated",
              get_allocated_bytes(name));
    }
}

/*
 * No single rank writes to every page, so Sluice can avoid system calls only by proving that the ranks'
 * extents cover the whole range.
 */
TEST(ranks_that_fill_all_holes_need_few_system_calls,
     SINGLE_NODE | MULTIPLE_RANKS | DEFAULT_BUFFERS | DEFAULT_DISK)
{
    enum { EXTENT_LENGTH = PAGE_BYTES + 8, EXTENT_COUNT = 3000, SIZE = EXTENT_COUNT * EXTENT_LENGTH };
    MPI_File file = open_with_hints("data", "romio_cb_write=disable");
    set_strided_view(file, make_interleaved_view(rank, EXTENT_LENGTH, 0));
    begin_route_capture();
    long long call_count = -count_write_syscalls();
    transfer_data(find_routine("write_all"), WRITE, file, 0, make_filled(SIZE, 'x'), SIZE, MPI_BYTE);
    call_count += count_write_syscalls();
    CHECK_EQ(count_routes(end_route_capture(), "independent"), 1);
    CHECK(call_count < EXTENT_COUNT / 2, "%lld system calls for %d extents", call_count, EXTENT_COUNT);
    close_file(&file);
    CHECK_EQ(count_bytes("data", 'x'), SIZE * rank_count);
}

/* Two ranks write the same first and last quarter, so their bytes add up to the whole range. */
TEST(ranks_that_overlap_do_not_fill_the_holes, SINGLE_NODE | MULTIPLE_RANKS | DEFAULT_BUFFERS)
{
    enum { QUARTER_BYTES = 4 * MIB };
    MPI_File file = open_file("data", CREATE);
    set_strided_view(file, (struct strided_view){0, QUARTER_BYTES, 3 * QUARTER_BYTES});
    transfer_data(find_routine("write_all"), WRITE, file, 0, make_filled(2L * QUARTER_BYTES, 'x'),
                  rank < 2 ? 2 * QUARTER_BYTES : 0, MPI_BYTE);
    REQUIRE_OK(MPI_File_sync(file));
    close_file(&file);
    CHECK(get_allocated_bytes("data") <= 2 * QUARTER_BYTES + 16 * PAGE_BYTES, "%lld bytes are allocated",
          get_allocated_bytes("data"));
}

static long long count_resident_bytes(const char *name, size_t size)
{
    long long page_count = 0;
    unsigned char *flags = test_alloc(size / PAGE_BYTES);
    int fd = open(name, O_RDONLY);
    void *mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
    REQUIRE(mapping != MAP_FAILED && mincore(mapping, size, flags) == 0);
    for (size_t i = 0; i < size / PAGE_BYTES; i++)
        page_count += flags[i] & 1;
    munmap(mapping, size);
    close(fd);
    return page_count * PAGE_BYTES;
}

static MPI_File open_uncached(const char **name, int size)
{
    MPI_File file = open_private_file(name);
    transfer_data(access_routines, WRITE, file, 0, make_filled(size, 'o'), size, MPI_BYTE);
    REQUIRE_OK(MPI_File_sync(file));
    int fd = open(*name, O_RDONLY);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
    return file;
}

TEST(a_write_reads_no_other_page, SINGLE_NODE | DEFAULT_DISK)
{
    enum { SIZE = 48 * MIB };
    EACH (access_pattern, sparse_patterns) {
        const char *name;
        set_context("calls of %d bytes, stride %d", access_pattern->call_bytes, access_pattern->stride);
        MPI_File file = open_uncached(&name, SIZE);
        long long expected_bytes =
            count_resident_bytes(name, SIZE) + write_access_pattern(file, access_pattern);
        CHECK(count_resident_bytes(name, SIZE) <= expected_bytes, "%lld bytes are cached, expected %lld",
              count_resident_bytes(name, SIZE), expected_bytes);
        REQUIRE_OK(MPI_File_close(&file));
        unlink(name);
        free_test_allocations();
    }
}

static long count_blocks_read()
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_inblock;
}

TEST(a_contiguous_overwrite_reads_nothing, SINGLE_NODE | DEFAULT_DISK)
{
    enum { SIZE = 16 * MIB };
    const char *name;
    MPI_File file = open_uncached(&name, SIZE);
    long block_count = -count_blocks_read();
    transfer_data(access_routines, WRITE, file, 0, make_filled(SIZE, 'x'), SIZE, MPI_BYTE);
    block_count += count_blocks_read();
    CHECK(block_count * 512 < MIB, "%ld blocks were read", block_count);
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(an_uncached_strided_read_fetches_little_more_than_its_range, SINGLE_NODE | DEFAULT_DISK)
{
    enum { SIZE = 48 * MIB, CALL_BYTES = 4 * KIB };
    const char *name;
    MPI_File file = open_uncached(&name, SIZE);
    long long fetched_bytes = -count_resident_bytes(name, SIZE);
    set_strided_view(file, (struct strided_view){0, 64, 128});
    for (int offset = MIB; offset < SIZE / 2; offset += 2 * MIB)
        transfer_data(access_routines, READ, file, offset, test_alloc(CALL_BYTES), CALL_BYTES, MPI_BYTE);
    fetched_bytes += count_resident_bytes(name, SIZE);
    CHECK(fetched_bytes < SIZE / 32, "%lld bytes were fetched", fetched_bytes);
    REQUIRE_OK(MPI_File_close(&file));
}

TEST(an_uncached_sparse_read_fetches_only_its_pages, SINGLE_NODE | DEFAULT_DISK)
{
    enum { SIZE = 48 * MIB, STRIDE = 64 * KIB, CALL_BYTES = SIZE / STRIDE * 8 };
    const char *name;
    MPI_File file = open_uncached(&name, SIZE);
    long long fetched_bytes = -count_resident_bytes(name, SIZE);
    set_strided_view(file, (struct strided_view){2 * PAGE_BYTES, 8, STRIDE});
    transfer_data(access_routines, READ, file, 0, test_alloc(CALL_BYTES), CALL_BYTES, MPI_BYTE);
    fetched_bytes += count_resident_bytes(name, SIZE);
    CHECK(fetched_bytes < SIZE / 8, "%lld bytes were fetched", fetched_bytes);
    REQUIRE_OK(MPI_File_close(&file));
}

struct appender {
    MPI_File file;
    const char *name;
    int call_bytes, stride;
    atomic_bool is_done;
};

enum { APPENDED_BYTES = 24 * MIB, EXTENT_LENGTH = 64 };

/*
 * A reader may see one huge page of unwritten bytes during a strided write, and none during a contiguous one.
 */
static void append_or_poll(int thread, void *argument)
{
    struct appender *appender = argument;
    if (thread == 0) {
        uint8_t *data = make_filled(appender->call_bytes, 'x');
        for (int offset = 0; offset < APPENDED_BYTES; offset += appender->call_bytes)
            transfer_data(access_routines, WRITE, appender->file, offset, data, appender->call_bytes,
                          MPI_BYTE);
        appender->is_done = true;
    }
    int fd = open(appender->name, O_RDONLY);
    off_t allowed_lag = appender->stride > EXTENT_LENGTH ? HUGE_PAGE_BYTES + appender->stride : 2;
    off_t final_size = (off_t)(APPENDED_BYTES / EXTENT_LENGTH - 1) * appender->stride + EXTENT_LENGTH;
    for (bool is_written = true; thread == 1 && is_written && !appender->is_done;) {
        char byte = 0;
        off_t size = lseek(fd, 0, SEEK_END), offset = size - (size == final_size ? 2 : allowed_lag);
        offset -= offset % appender->stride >= EXTENT_LENGTH ? EXTENT_LENGTH : 0;
        is_written = offset < 0 || (pread(fd, &byte, 1, offset) == 1 && byte == 'x');
        CHECK(is_written, "byte %lld is unwritten at size %lld", (long long)offset, (long long)size);
    }
    close(fd);
}

TEST(size_does_not_exceed_the_appended_data, SINGLE_NODE | THREAD_MULTIPLE | DEFAULT_BUFFERS)
{
    static const int call_sizes[] = {64 * KIB, MIB, APPENDED_BYTES};
    EACH (call_bytes, call_sizes)
        for (int stride = EXTENT_LENGTH; stride <= 2 * EXTENT_LENGTH; stride += EXTENT_LENGTH) {
            struct appender appender = {.call_bytes = *call_bytes, .stride = stride};
            set_context("calls of %d bytes, stride %d", *call_bytes, stride);
            appender.file = open_private_file(&appender.name);
            set_strided_view(appender.file, (struct strided_view){0, EXTENT_LENGTH, stride});
            run_in_threads(append_or_poll, &appender);
            REQUIRE_OK(MPI_File_close(&appender.file));
            unlink(appender.name);
            free_test_allocations();
        }
}

/* Makes no MPI call. */
static void poll_contiguous_append(const char *name, off_t final_size)
{
    int fd = open(name, O_RDONLY);
    for (off_t size = 0; size < final_size && get_failure_count() == 0;) {
        size = lseek(fd, 0, SEEK_END);
        for (off_t offset = size - 2; offset > 0 && offset > size - 2L * HUGE_PAGE_BYTES; offset -= MIB) {
            char byte = 0;
            CHECK(pread(fd, &byte, 1, offset) == 1 && byte == 'x', "byte %lld is unwritten at size %lld",
                  (long long)offset, (long long)size);
        }
    }
    close(fd);
}

TEST(a_split_or_nonblocking_append_exposes_no_unwritten_bytes, SINGLE_NODE | DEFAULT_DISK)
{
    enum { TRAILER_BYTES = 100 };
    uint8_t *data = make_filled(APPENDED_BYTES, 'x');
    MPI_Request requests[2];
    MPI_File file = open_file("split", CREATE);
    REQUIRE_OK(MPI_File_write_all_begin(file, data, rank == 0 ? APPENDED_BYTES : 0, MPI_BYTE));
    poll_contiguous_append("split", APPENDED_BYTES);
    REQUIRE_OK(MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE));
    close_file(&file);

    const char *name;
    file = open_private_file(&name);
    REQUIRE_OK(MPI_File_iwrite(file, data, APPENDED_BYTES, MPI_BYTE, &requests[0]));
    REQUIRE_OK(MPI_File_iwrite(file, data, TRAILER_BYTES, MPI_BYTE, &requests[1]));
    MPI_Test(&requests[1], &(int){}, MPI_STATUS_IGNORE);
    poll_contiguous_append(name, APPENDED_BYTES + TRAILER_BYTES);
    REQUIRE_OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    REQUIRE_OK(MPI_File_close(&file));
}

static time_t get_mtime(const char *name)
{
    struct stat attributes;
    REQUIRE(stat(name, &attributes) == 0);
    return attributes.st_mtime;
}

TEST(a_write_sets_the_modification_time_and_close_does_not, SINGLE_NODE)
{
    enum { SIZE = 4 * MIB, TIMESTAMP = 1'000'000'000 };
    const struct timespec times[] = {{TIMESTAMP, 0}, {TIMESTAMP, 0}};
    const char *name;
    MPI_File file = open_private_file(&name);
    set_strided_view(file, (struct strided_view){0, 512, 1024});
    for (int i = 0; i < 2; i++) {
        transfer_data(access_routines, WRITE, file, 0, make_filled(SIZE, 'x'), SIZE, MPI_BYTE);
        CHECK(get_mtime(name) > TIMESTAMP, "write %d did not set the modification time", i);
        REQUIRE(utimensat(AT_FDCWD, name, times, 0) == 0);
    }
    REQUIRE_OK(MPI_File_close(&file));
    CHECK_EQ(get_mtime(name), TIMESTAMP);
}
