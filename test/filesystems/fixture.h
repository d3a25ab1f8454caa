/* The fixture shared by the tests of the mocked file systems. */
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include "test/filesystems/mock.h"
#include "test/support/test.h"

/* Collective. Deletes MOCK_FILE and its layout, and resets the mock's counters and request log. */
struct mock *mount_mock(struct mount mount);

/* Returns the value of an MCA parameter that the launch sets, or 0 if it is unset. */
long get_mca_parameter(const char *name);

/* Collectively writes and reads back `size` bytes per rank, interleaved in 512-byte blocks. */
void write_and_read_interleaved(MPI_File file, int size);

/*
 * Checks that all writes are aligned to `unit` and sum to `total` bytes. Returns the number of ranks that
 * wrote.
 */
int check_aligned_writes(const struct mock *mock, int64_t unit, int64_t total);

/* Checks that each request held a lock, and that all locks were POSIX locks. */
void check_posix_locked_requests(const struct mock *mock);

#endif
