/* lifetime SCENARIO, for test/mpi/finalize.sh and test/mpi/sessions.sh: files at the start and end of MPI. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BYTE_COUNT = 2 << 20, EXTENT_LENGTH = 512, EXIT_SKIP = 77 };

static char buffer[BYTE_COUNT];

static void require_true(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "lifetime: %s\n", message);
    _exit(1);
}

static MPI_File open_file(MPI_Comm comm, const char *name)
{
    MPI_File file;
    MPI_Info info;
    char version[MPI_MAX_INFO_VAL + 1];
    int is_sluice;
    require_true(MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
                     MPI_SUCCESS,
                 "MPI_File_open failed");
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "sluice_version", MPI_MAX_INFO_VAL, version, &is_sluice);
    MPI_Info_free(&info);
    require_true(is_sluice, "the file is not served by Sluice");
    return file;
}

/* Sets a view of every other extent of the file, and fills the buffer. Returns the rank. */
static int set_strided_view(MPI_File file, MPI_Comm comm)
{
    int rank;
    MPI_Datatype filetype;
    MPI_Comm_rank(comm, &rank);
    memset(buffer, 'a' + rank, sizeof buffer);
    MPI_Type_vector(BYTE_COUNT / EXTENT_LENGTH, EXTENT_LENGTH, 2 * EXTENT_LENGTH, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, (MPI_Offset)rank * EXTENT_LENGTH, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    return rank;
}

static void check_rank_extents(const char *name, int rank)
{
    char extent[EXTENT_LENGTH];
    int fd = open(name, O_RDONLY);
    for (off_t offset = (off_t)rank * EXTENT_LENGTH; offset < 2L * BYTE_COUNT; offset += 2L * EXTENT_LENGTH)
        require_true(pread(fd, extent, EXTENT_LENGTH, offset) == EXTENT_LENGTH &&
                         memcmp(extent, buffer, EXTENT_LENGTH) == 0,
                     "an extent is missing from the file");
    close(fd);
}

/* Rank 0 reaches MPI_Finalize before rank 1 starts its part. */
static void leave_writes_pending()
{
    MPI_Request request;
    MPI_Init(nullptr, nullptr);
    MPI_File split = open_file(MPI_COMM_WORLD, "split"),
             nonblocking = open_file(MPI_COMM_WORLD, "nonblocking");
    set_strided_view(split, MPI_COMM_WORLD);
    int rank = set_strided_view(nonblocking, MPI_COMM_WORLD);
    MPI_File_write_all_begin(split, buffer, BYTE_COUNT, MPI_BYTE);
    usleep(rank * 200'000);
    MPI_File_iwrite_all(nonblocking, buffer, BYTE_COUNT, MPI_BYTE, &request);
    MPI_Finalize(); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the request is left pending on purpose
    check_rank_extents("split", rank);
    check_rank_extents("nonblocking", rank);
}

static void open_with_child(char **argv)
{
    MPI_Comm intercomm, merged;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_get_parent(&intercomm);
    bool is_child = intercomm != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &intercomm,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(intercomm, is_child, &merged);
    MPI_Comm_free(&intercomm);
    MPI_File file = open_file(merged, "merged");
    MPI_File_close(&file);
    MPI_Finalize();
}

#ifdef MPI_SESSION_NULL
static MPI_Comm start_session(MPI_Session *session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "lifetime", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

/* Uses a cached datatype, the progress callback and a collective close, and then finalizes the session. */
static void write_in_session(MPI_Session *session, MPI_Comm comm, const char *name)
{
    MPI_Request request;
    MPI_Datatype type;
    MPI_File file = open_file(comm, name);
    int rank = set_strided_view(file, comm);
    MPI_Type_contiguous(BYTE_COUNT, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    usleep(rank * 100'000);
    MPI_File_iwrite_all(file, buffer, 1, type, &request);
    for (int is_done = false; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_File_close(&file);
    memset(buffer, 'a' + 1 - rank, sizeof buffer);
    check_rank_extents(name, 1 - rank);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(session);
}

static int use_sessions(bool with_world_model)
{
    MPI_Session session;
    if (with_world_model)
        MPI_Init(nullptr, nullptr);
    MPI_Comm comm = start_session(&session);
    if (with_world_model)
        MPI_Finalize();
    write_in_session(&session, comm, with_world_model ? "after_finalize" : "first");
    if (!with_world_model)
        write_in_session(&session, start_session(&session), "second");
    return 0;
}
#else
static int use_sessions(bool)
{
    return EXIT_SKIP;
}
#endif

int main(int argc, char **argv)
{
    require_true(argc == 2, "expected one argument: pending, spawn, sessions or session-after-finalize");
    if (strcmp(argv[1], "pending") == 0)
        leave_writes_pending();
    else if (strcmp(argv[1], "spawn") == 0)
        open_with_child(argv);
    else
        return use_sessions(strcmp(argv[1], "session-after-finalize") == 0);
    return 0;
}
