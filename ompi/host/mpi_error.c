#include "ompi/host/mpi_error.h"

#include "ompi/host/host.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define CLASS(name) [SLUICE_ERR_##name] = MPI_ERR_##name

static const int classes[SLUICE_STATUS_COUNT] = {
    CLASS(IO),          CLASS(OTHER),       CLASS(NO_MEM),
    CLASS(NO_SPACE),    CLASS(QUOTA),       CLASS(CONVERSION),
    CLASS(FILE_IN_USE), CLASS(FILE_EXISTS), CLASS(NO_SUCH_FILE),
    CLASS(BAD_FILE),    CLASS(ACCESS),      CLASS(READ_ONLY),
    CLASS(NOT_SAME),    CLASS(DUP_DATAREP), CLASS(UNSUPPORTED_OPERATION),
    CLASS(TYPE),        CLASS(ARG),         CLASS(UNSUPPORTED_DATAREP),
    CLASS(AMODE),
};

/* Libraries provoke these two to see whether a file exists, so they go to MPI_Error_string and not to
 * standard error. */
static const char *const expected_messages[SLUICE_STATUS_COUNT] = {
    [SLUICE_ERR_NO_SUCH_FILE] = "MPI_ERR_NO_SUCH_FILE: no such file or directory",
    [SLUICE_ERR_FILE_EXISTS] = "MPI_ERR_FILE_EXISTS: file exists",
};

/* Programs compare the error code with its class, so all failures of a class share one code and one string.
 * That string can name `path` only while every failure of the class in this process has been about `path`. */
static void update_error_string(sluice_status_t status, const char *path)
{
    enum { NO_PATH = 0, AMBIGUOUS_PATH = -1 };
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int64_t path_hashes[SLUICE_STATUS_COUNT];
    char text[MPI_MAX_ERROR_STRING];
    int64_t *stored_hash = &path_hashes[status], hash = sluice_hash(path);
    sluice_error_clear();
    pthread_mutex_lock(&mutex);
    /* The failure may be about an auxiliary file, or about a different path that another rank passed. */
    bool names_path = (*stored_hash == NO_PATH || *stored_hash == hash) &&
                      (access(path, F_OK) == 0) == (status == SLUICE_ERR_FILE_EXISTS);
    *stored_hash = names_path ? hash : AMBIGUOUS_PATH;
    snprintf(text, sizeof text, "%s%s%s", expected_messages[status], names_path ? ": " : "",
             names_path ? path : "");
    sluice_host_set_error_string(classes[status], text);
    pthread_mutex_unlock(&mutex);
}

int sluice_report_mpi_error(sluice_status_t status, const char *path, const char *call_name)
{
    if (expected_messages[status])
        update_error_string(status, path);
    else if (status)
        sluice_error_report(path, call_name);
    return classes[status];
}

sluice_status_t sluice_check_mpi(int result)
{
    if (result == MPI_SUCCESS)
        return SLUICE_OK;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    PMPI_Error_string(result, text, &length);
    return sluice_fail(SLUICE_ERR_OTHER, "communication between the ranks failed: %s", text);
}

bool sluice_record_mpi_result(sluice_status_t *status, int result)
{
    *status = sluice_keep_first_error(*status, sluice_check_mpi(result));
    return result == MPI_SUCCESS;
}

bool sluice_test_request(MPI_Request *request, sluice_status_t *status)
{
    int is_complete = true;
    if (*request != MPI_REQUEST_NULL)
        sluice_record_mpi_result(status, PMPI_Test(request, &is_complete, MPI_STATUS_IGNORE));
    return is_complete;
}
