#include "test/filesystems/fixture.h"

#include <dlfcn.h>
#include <unistd.h>

struct mock *mount_mock(struct mount mount)
{
    struct mock *mock = dlsym(RTLD_DEFAULT, "mock");
    REQUIRE(mock);
    wait_for_all_ranks();
    if (rank == 0) {
        unlink(MOCK_FILE);
        unlink(MOCK_LAYOUT_FILE);
    }
    *mock = (struct mock){.mount = mount};
    wait_for_all_ranks();
    return mock;
}

long get_mca_parameter(const char *name)
{
    const char *value = getenv(format_string("OMPI_MCA_%s", name));
    return value ? strtol(value, nullptr, 10) : 0;
}

void write_and_read_interleaved(MPI_File file, int size)
{
    uint8_t *data = make_pattern(size, rank), *read_data = make_filled(size, UNTOUCHED);
    set_strided_view(file, make_interleaved_view(rank, 512, 0));
    REQUIRE_OK(MPI_File_write_at_all(file, 0, data, size, MPI_BYTE, MPI_STATUS_IGNORE));
    REQUIRE_OK(MPI_File_read_at_all(file, 0, read_data, size, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_BYTES(read_data, data, size);
}

int check_aligned_writes(const struct mock *mock, int64_t unit, int64_t total)
{
    int64_t written = 0;
    for (const struct request *request = mock->requests; request < mock->requests + mock->request_count;
         request++) {
        if (!request->is_write)
            continue;
        CHECK_EQ(request->offset % unit, 0);
        CHECK_EQ(request->length % unit, 0);
        written += request->length;
    }
    CHECK_EQ(sum_over_ranks(written), total);
    return (int)sum_over_ranks(written > 0);
}

void check_posix_locked_requests(const struct mock *mock)
{
    CHECK(mock->request_count > 0 && mock->posix_lock_count > 0,
          "the mock recorded no request or no POSIX lock");
    CHECK_EQ(mock->ofd_lock_count, 0);
    for (int i = 0; i < mock->request_count; i++)
        CHECK_EQ(mock->requests[i].is_locked, true);
}
