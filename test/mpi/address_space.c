/* The memory and the address space that Sluice commits, also under mlockall and RLIMIT_AS. */
#include "test/support/test.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { SIZE = 64 * MIB, EXTENT_LENGTH = 16, PAGE_BYTES = 4 * KIB };

/* Writes enough extents in each 2 MiB that Sluice maps the range. */
static void write_clusters(MPI_File file)
{
    enum { CLUSTER_BYTES = 100 * EXTENT_LENGTH };
    uint8_t *cluster = make_filled(CLUSTER_BYTES, 'x');
    set_strided_view(file, (struct strided_view){0, EXTENT_LENGTH, 2 * EXTENT_LENGTH});
    for (int start = 0; start < SIZE / 2; start += MIB)
        CHECK_EQ(transfer_data(access_routines, WRITE, file, start, cluster, CLUSTER_BYTES, MPI_BYTE),
                 CLUSTER_BYTES);
}

static MPI_File open_sparse(const char *name)
{
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, CREATE, MPI_INFO_NULL);
    REQUIRE_OK(MPI_File_set_size(file, SIZE));
    return file;
}

TEST(mlockall_allocates_no_holes, SINGLE_NODE)
{
    const char *name = format_string("data%d", rank);
    MPI_File file = open_sparse(name);
    REQUIRE(mlockall(MCL_FUTURE) == 0);
    write_clusters(file);
    munlockall();
    REQUIRE_OK(MPI_File_close(&file));
    CHECK(get_allocated_bytes(name) < SIZE / 4, "%lld bytes are allocated, expected less than SIZE / 4",
          get_allocated_bytes(name));
}

TEST(mappings_use_a_small_fraction_of_rlimit_as, SINGLE_NODE)
{
    enum { HANDLE_COUNT = 16 };
    struct rlimit saved_limit;
    MPI_File files[HANDLE_COUNT];
    EACH (file, files)
        *file = open_sparse(format_string("data%d", rank));
    long long initial_bytes = get_memory_usage("VmSize"), limit = initial_bytes + 2LL * HANDLE_COUNT * SIZE;
    REQUIRE(getrlimit(RLIMIT_AS, &saved_limit) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, saved_limit.rlim_max}) == 0);
    EACH (file, files)
        write_clusters(*file);
    long long mapped_bytes = get_memory_usage("VmSize") - initial_bytes;
    setrlimit(RLIMIT_AS, &saved_limit);
    CHECK(mapped_bytes < limit / 16, "VmSize grew by %lld bytes; RLIMIT_AS is %lld", mapped_bytes, limit);
    EACH (file, files)
        REQUIRE_OK(MPI_File_close(file));
}

static int count_resident_pages(uint8_t *start, int size)
{
    uint8_t *flags = test_alloc(size / PAGE_BYTES);
    int page_count = 0;
    REQUIRE(mincore(start, size, flags) == 0);
    for (int i = 0; i < size / PAGE_BYTES; i++)
        page_count += flags[i] & 1;
    return page_count;
}

/* The read asks for the whole buffer, and ends at the end of the file. */
TEST(a_read_commits_only_the_memory_that_it_fills, SINGLE_NODE)
{
    enum { FILE_BYTES = 5 * MIB, BLOCK_BYTES = MIB / 2 };
    uint8_t *image = make_pattern(FILE_BYTES, rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, format_string("data%d", rank), CREATE, MPI_INFO_NULL);
    transfer_data(access_routines, WRITE, file, 0, image, FILE_BYTES, MPI_BYTE);
    for (int stride = BLOCK_BYTES; stride <= 2 * BLOCK_BYTES; stride += BLOCK_BYTES) {
        set_context("stride %d", stride);
        uint8_t *buffer = mmap(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(buffer != MAP_FAILED);
        madvise(buffer, SIZE, MADV_NOHUGEPAGE);
        MPI_Datatype blocks = make_vector(SIZE / stride, BLOCK_BYTES, stride, MPI_BYTE);
        REQUIRE_OK(MPI_File_read_at(file, 0, buffer, 1, blocks, MPI_STATUS_IGNORE));
        CHECK_EQ(count_resident_pages(buffer, SIZE), FILE_BYTES / PAGE_BYTES);
        for (ptrdiff_t i = 0; i < FILE_BYTES / BLOCK_BYTES; i++)
            CHECK_BYTES(buffer + i * stride, image + i * BLOCK_BYTES, BLOCK_BYTES);
        munmap(buffer, SIZE);
    }
    REQUIRE_OK(MPI_File_close(&file));
}
