/* The checks and the error handling that the preload front end makes itself, and that Open MPI makes for the
 * MCA front end. */
#include "test/support/test.h"

#include <unistd.h>

TEST(invalid_counts_and_types, NO_REQUIREMENTS)
{
    int data[2] = {};
    MPI_Datatype uncommitted;
    REQUIRE_OK(MPI_Type_contiguous(2, MPI_INT, &uncommitted));
    MPI_File file = open_file("data", CREATE);
    EACH (routine, access_routines) {
        set_context("%s", routine->name);
        CHECK_CLASS(try_transfer(routine, WRITE, file, 0, data, -1, MPI_INT, nullptr), MPI_ERR_COUNT);
        CHECK_CLASS(try_transfer(routine, READ, file, 0, data, 1, MPI_DATATYPE_NULL, nullptr), MPI_ERR_TYPE);
        CHECK_CLASS(try_transfer(routine, WRITE, file, 0, data, 1, uncommitted, nullptr), MPI_ERR_TYPE);
    }
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, uncommitted, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_DATATYPE_NULL, MPI_INT, "native", MPI_INFO_NULL),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_get_type_extent(file, MPI_DATATYPE_NULL, &(MPI_Aint){}), MPI_ERR_TYPE);
    CHECK_EQ(get_file_size(file), 0);
    close_file(&file);
    MPI_Type_free(&uncommitted);
}

TEST(invalid_handles_and_pointers, NO_REQUIREMENTS)
{
    MPI_File file = open_file("data", CREATE);
    CHECK_CLASS(MPI_File_seek(file, 0, -7), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_seek_shared(file, 0, -7), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_get_size(file, nullptr), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_get_amode(file, nullptr), MPI_ERR_ARG);
    close_file(&file);
    CHECK_CLASS(MPI_File_sync(file), MPI_ERR_FILE);
    CHECK_CLASS(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_FILE);
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_FILE);
}

TEST(intercommunicator, MULTIPLE_RANKS)
{
    MPI_Comm half, intercomm;
    MPI_File file;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0, 0, &intercomm);
    MPI_Comm_set_errhandler(intercomm, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_open(intercomm, "data", CREATE, MPI_INFO_NULL, &file), MPI_ERR_COMM);
    CHECK_EQ(count_directory_entries("."), 0);
    MPI_Comm_free(&intercomm);
    MPI_Comm_free(&half);
}

enum completion { WAIT, WAITANY, TEST_ONE, TESTANY, WAITALL, WAITSOME, TESTALL, TESTSOME, COMPLETION_COUNT };

/* Calls one completion routine once. `requests[0]` is MPI_REQUEST_NULL. */
static int call_completion(enum completion completion, MPI_Request requests[2], MPI_Status statuses[2])
{
    int flag, indices[2];
    switch (completion) {
    case WAIT:
        return MPI_Wait(&requests[1], statuses);
    case WAITANY:
        return MPI_Waitany(2, requests, indices, statuses);
    case TEST_ONE:
        return MPI_Test(&requests[1], &flag, statuses);
    case TESTANY:
        return MPI_Testany(2, requests, indices, &flag, statuses);
    case WAITALL:
        return MPI_Waitall(2, requests, statuses);
    case WAITSOME:
        return MPI_Waitsome(2, requests, &flag, indices, statuses);
    case TESTALL:
        return MPI_Testall(2, requests, &flag, statuses);
    default:
        return MPI_Testsome(2, requests, &flag, indices, statuses);
    }
}

TEST(every_completion_routine_raises_a_failure_on_the_file, NO_REQUIREMENTS)
{
    const int sizes[] = {8, 2 * MIB}; /* coalesced or inline, and on the worker thread */
    MPI_File file;
    REQUIRE(rank != 0 || symlink("/dev/full", "full") == 0);
    wait_for_all_ranks();
    if (try_open(MPI_COMM_WORLD, "full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS) {
        skip_test("/dev/full does not open with these components");
        return;
    }
    MPI_Errhandler handler = make_counting_errhandler();
    REQUIRE_OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    EACH (size, sizes)
        for (enum completion completion = WAIT; completion < COMPLETION_COUNT; completion++) {
            MPI_Request requests[2] = {MPI_REQUEST_NULL};
            MPI_Status statuses[2];
            int code = MPI_SUCCESS;
            set_context("routine %d, %d bytes", completion, *size);
            errhandler_log.call_count = 0;
            REQUIRE_OK(MPI_File_iwrite_at(file, 0, test_alloc(*size), *size, MPI_BYTE, &requests[1]));
            while (requests[1] != MPI_REQUEST_NULL && code == MPI_SUCCESS)
                code = call_completion(completion, requests, statuses);
            CHECK_CLASS(code, completion < WAITALL ? MPI_ERR_NO_SPACE : MPI_ERR_IN_STATUS);
            if (completion >= WAITALL)
                CHECK_CLASS(statuses[completion == WAITALL || completion == TESTALL].MPI_ERROR,
                            MPI_ERR_NO_SPACE);
            CHECK_EQ(errhandler_log.call_count, 1);
            CHECK_CLASS(errhandler_log.code, MPI_ERR_NO_SPACE);
        }
    close_file(&file);
}
