/* Each check records its first error locally, and finish_check() then combines the results of all ranks. */
#include "tools/probe/checks.h"

#include "tools/probe/output.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { ELEMENT_COUNT = 16384, RECORD_COUNT = 16 };

static int rank, rank_count;
static MPI_File file;

/* A rank continues after an error, because the other ranks would otherwise block in collective calls. */
static char first_error[MPI_MAX_ERROR_STRING];

static void expect_true(bool condition, const char *message)
{
    if (!condition && !*first_error)
        snprintf(first_error, sizeof first_error, "%s", message);
}

static void expect_success(int result)
{
    int length;
    if (result != MPI_SUCCESS && !*first_error)
        MPI_Error_string(result, first_error, &length);
}

/* Collective. The lowest rank with an error prints it. Returns true if no rank had an error. */
static bool finish_check(const char *check_name)
{
    int first_failed_rank = *first_error ? rank : rank_count;
    MPI_Allreduce(MPI_IN_PLACE, &first_failed_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == first_failed_rank % rank_count)
        print_record("check\t%s\t%s", check_name, first_error);
    *first_error = '\0';
    return first_failed_rank == rank_count;
}

static void sync_barrier_sync()
{
    expect_success(MPI_File_sync(file));
    MPI_Barrier(MPI_COMM_WORLD);
    expect_success(MPI_File_sync(file));
}

static void set_interleaved_view(int owner_rank)
{
    MPI_Datatype filetype;
    MPI_Type_create_resized(MPI_INT, 0, rank_count * (MPI_Aint)sizeof(int), &filetype);
    MPI_Type_commit(&filetype);
    expect_success(MPI_File_set_view(file, owner_rank * (MPI_Offset)sizeof(int), MPI_INT, filetype, "native",
                                     MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

/* The ranks write interleaved integers collectively, and each reads back those of the next rank. */
static void check_collective_io()
{
    static int elements[ELEMENT_COUNT];
    int next_rank = (rank + 1) % rank_count;
    for (int i = 0; i < ELEMENT_COUNT; i++)
        elements[i] = i * rank_count + rank + 1;
    set_interleaved_view(rank);
    expect_success(MPI_File_write_all(file, elements, ELEMENT_COUNT, MPI_INT, MPI_STATUS_IGNORE));
    sync_barrier_sync();
    set_interleaved_view(next_rank);
    memset(elements, 0, sizeof elements);
    expect_success(MPI_File_read(file, elements, ELEMENT_COUNT, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < ELEMENT_COUNT; i++)
        expect_true(elements[i] == i * rank_count + next_rank + 1,
                    "the data read back differ from those written");
}

static void check_shared_pointer()
{
    int own_record = rank + 1, found_count = 0;
    expect_success(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    expect_success(MPI_File_set_size(file, 0));
    for (int i = 0; i < RECORD_COUNT; i++)
        expect_success(MPI_File_write_shared(file, &own_record, 1, MPI_INT, MPI_STATUS_IGNORE));
    sync_barrier_sync();
    for (int start = 0; start < RECORD_COUNT * rank_count; start += ELEMENT_COUNT) {
        int records[ELEMENT_COUNT] = {};
        int count = (int)sluice_min(RECORD_COUNT * rank_count - start, ELEMENT_COUNT);
        expect_success(MPI_File_read_at(file, start, records, count, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < count; i++)
            found_count += records[i] == own_record;
    }
    expect_true(found_count == RECORD_COUNT, "records written at the shared pointer were lost");
}

/* Some mounts grant every lock, or enforce locks only within a node, so every other rank requests the lock
 * that rank 0 holds. */
static void check_locks(const char *path)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0 || (rank == 0 && fcntl(fd, F_SETLK, &lock) != 0))
        expect_true(false, strerror(errno));
    MPI_Barrier(MPI_COMM_WORLD);
    if (fd >= 0 && rank > 0)
        expect_true(fcntl(fd, F_SETLK, &lock) != 0, "two ranks held the same lock at once");
    MPI_Barrier(MPI_COMM_WORLD);
    if (fd >= 0)
        close(fd);
    expect_success(MPI_File_set_atomicity(file, true));
}

static void print_info()
{
    MPI_Info info;
    int key_count;
    if (MPI_File_get_info(file, &info) != MPI_SUCCESS)
        return;
    MPI_Info_get_nkeys(info, &key_count);
    for (int i = 0; i < key_count && rank == 0; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        int found;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        print_record("info\t%s\t%s", key, found ? value : "");
    }
    MPI_Info_free(&info);
}

/* Rank 0 prints all the records, because a launcher may split and mix the lines of different ranks. */
static void print_node_names()
{
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    int length;
    MPI_Get_processor_name(name, &length);
    if (rank > 0)
        MPI_Ssend(name, sizeof name, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    for (int source = 0; source < rank_count && rank == 0; source++) {
        if (source > 0)
            MPI_Recv(name, sizeof name, MPI_CHAR, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        print_record("rank\t%d\t%s", source, name);
    }
}

static bool open_file(const char *path)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    print_node_names();
    int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    expect_success(MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file));
    if (!finish_check("open"))
        return false;
    print_info();
    return true;
}

void identify_implementation(const char *path)
{
    if (open_file(path))
        MPI_File_close(&file);
}

void run_file_checks(const char *path)
{
    if (!open_file(path))
        return;
    check_collective_io();
    finish_check("data");
    check_shared_pointer();
    finish_check("shared");
    check_locks(path);
    finish_check("locks");
    expect_success(MPI_File_close(&file));
    finish_check("close");
}
