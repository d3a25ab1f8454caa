/* The two-rank program of hooks.sh: checks which operations of fs recorder each MPI call uses. */
#include "test/filesystems/recorder.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1000, DISPLACEMENT = 50, PREALLOCATED_BYTES = 100000 };

static MPI_File file;
static int rank;

#define CHECK(condition) check_condition(condition, #condition, __LINE__)
#define CHECK_MPI(call) CHECK((call) == MPI_SUCCESS)

static const char *get_calls()
{
    const char *calls = getenv(RECORDED_CALLS);
    return calls ? calls : "";
}

static void check_condition(bool is_true, const char *expression, int line)
{
    if (is_true)
        return;
    fprintf(stderr, "rank %d, line %d: %s is false; calls: %s\n", rank, line, expression, get_calls());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Compares the calls since the previous match with `expected`. */
static bool match_calls(const char *expected)
{
    return strcmp(get_calls(), expected) == 0 && unsetenv(RECORDED_CALLS) == 0;
}

/* The same for `inner_calls` under a lock on the block of rank `owner`. */
static bool match_locked_calls(const char *lock_name, int owner, const char *inner_calls)
{
    char expected[128];
    int offset = DISPLACEMENT + owner * BLOCK_BYTES;
    snprintf(expected, sizeof expected, "%s %d %d;%sunlock %d %d;", lock_name, offset, BLOCK_BYTES,
             inner_calls, offset, BLOCK_BYTES);
    return match_calls(expected);
}

static bool is_quota_error(int error)
{
    int error_class;
    return MPI_Error_class(error, &error_class) == MPI_SUCCESS && error_class == MPI_ERR_QUOTA;
}

static int write_own_block(int value)
{
    char block[BLOCK_BYTES];
    memset(block, value + rank, sizeof block);
    return MPI_File_write_at(file, rank * BLOCK_BYTES, block, BLOCK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void verify_peer_block(int value)
{
    int peer = 1 - rank;
    char actual[BLOCK_BYTES] = {}, expected[BLOCK_BYTES];
    memset(expected, value + peer, sizeof expected);
    CHECK_MPI(MPI_File_read_at(file, peer * BLOCK_BYTES, actual, BLOCK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(memcmp(actual, expected, sizeof actual) == 0);
}

static void test_selection()
{
    MPI_Info info;
    char name[64] = "";
    int is_set;
    CHECK_MPI(MPI_File_get_info(file, &info));
    CHECK_MPI(MPI_Info_get(info, "sluice_fs", sizeof name - 1, name, &is_set));
    CHECK(strcmp(name, "recorder") == 0);
    CHECK_MPI(MPI_Info_free(&info));
}

static void test_sync()
{
    CHECK_MPI(write_own_block('a'));
    CHECK(match_calls(""));
    CHECK_MPI(MPI_File_sync(file));
    CHECK(match_calls("flush;"));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    CHECK_MPI(MPI_File_sync(file));
    verify_peer_block('a');
    CHECK(match_calls("invalidate;"));
}

static void test_preallocate()
{
    MPI_Offset size;
    CHECK_MPI(MPI_File_preallocate(file, PREALLOCATED_BYTES));
    CHECK((strstr(get_calls(), "preallocate 100000;") != nullptr) == (rank == 0));
    CHECK_MPI(MPI_File_get_size(file, &size));
    CHECK(size == PREALLOCATED_BYTES);
    verify_peer_block('a');
}

static void test_atomic_mode()
{
    CHECK_MPI(MPI_File_set_atomicity(file, true));
    unsetenv(RECORDED_CALLS);
    CHECK_MPI(write_own_block('c'));
    CHECK(match_locked_calls("write_lock", rank, "flush;"));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    verify_peer_block('c');
    CHECK(match_locked_calls("read_lock", 1 - rank, "invalidate;"));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
}

/* The file is in atomic mode. */
static void test_failures()
{
    setenv(FAILING_CALL, "write_lock", true);
    CHECK(is_quota_error(write_own_block('e')));
    CHECK(!strstr(get_calls(), "unlock"));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    verify_peer_block('c');
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));

    unsetenv(RECORDED_CALLS);
    setenv(FAILING_CALL, "flush", true);
    CHECK(is_quota_error(write_own_block('e')));
    CHECK(match_locked_calls("write_lock", rank, "flush;"));

    setenv(FAILING_CALL, "preallocate", true);
    CHECK(is_quota_error(MPI_File_preallocate(file, 2 * PREALLOCATED_BYTES)));

    setenv(FAILING_CALL, "flush", true);
    CHECK_MPI(MPI_File_set_atomicity(file, false));
    CHECK_MPI(write_own_block('g'));
    CHECK(is_quota_error(MPI_File_sync(file)));
    unsetenv(FAILING_CALL);
}

int main()
{
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_MPI(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    CHECK_MPI(MPI_File_set_view(file, DISPLACEMENT, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    test_selection();
    test_sync();
    test_preallocate();
    test_atomic_mode();
    test_failures();
    CHECK_MPI(MPI_File_close(&file));
    return MPI_Finalize();
}
