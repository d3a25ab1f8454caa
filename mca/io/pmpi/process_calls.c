/* The entry points that concern the process: activation, and the start and the end of MPI. */
#include "mca/io/pmpi/entries.h"
#include "mca/io/pmpi/handle.h"
#include "mca/io/pmpi/peer_activation.h"
#include "ompi/host/host.h"
#include "ompi/host/pmpi/error_strings.h"
#include "ompi/host/pmpi/lifetime.h"

#include <pthread.h>
#include <stdio.h>

/* Attribute callbacks run inside a finalize, and may finalize a session. */
static pthread_mutex_t lifetime_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* As in the MCA front end, both names select Sluice, and only ^sluice excludes it. */
static bool is_selected()
{
    const char *selection = sluice_host_register_string("io", nullptr, nullptr, "", "");
    if (*selection == '^')
        return !strstr(selection, "sluice");
    return !*selection || strstr(selection, "sluice") || strstr(selection, "ompio");
}

const char *sluice_pmpi_activate(void *libmpi)
{
    static char reason[128];
    int is_initialized;
    if (!is_selected())
        return "";
    const char *missing_name = sluice_native_load(libmpi);
    if (missing_name) {
        snprintf(reason, sizeof reason, "this library lacks %s", missing_name);
        return reason;
    }
    PMPI_Initialized(&is_initialized);
    if (is_initialized)
        return "the program's MPI_Init bypassed the preloaded library";
    sluice_register_parameters("sluice");
    return nullptr;
}

static int finish_init(int result)
{
    if (result == MPI_SUCCESS) {
        pthread_mutex_lock(&lifetime_mutex);
        sluice_lifetime_begin_world();
        pthread_mutex_unlock(&lifetime_mutex);
        sluice_check_peer_activation();
    }
    return result;
}

int sluice_enter_MPI_Init(int *argc, char ***argv)
{
    return finish_init(sluice_native.MPI_Init(argc, argv));
}

int sluice_enter_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return finish_init(sluice_native.MPI_Init_thread(argc, argv, required, provided));
}

/* After the library's finalize, so that the other ranks have ended their calls too. */
static void close_remaining_files()
{
    sluice_handle_t *handle;
    for (int index = 0; sluice_host_is_finalized() && (handle = sluice_handle_find(index)); index++)
        if (handle->file) {
            sluice_file_close(handle->file);
            handle->file = nullptr;
            sluice_handle_free(handle);
        }
}

int sluice_enter_MPI_Finalize()
{
    pthread_mutex_lock(&lifetime_mutex);
    sluice_lifetime_end_world();
    int result = sluice_native.MPI_Finalize();
    close_remaining_files();
    pthread_mutex_unlock(&lifetime_mutex);
    return result;
}

#ifdef MPI_SESSION_NULL
int sluice_enter_MPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    MPI_Group group;
    int rank = 0;
    pthread_mutex_lock(&lifetime_mutex);
    int result = sluice_native.MPI_Session_init(info, errhandler, session);
    if (result == MPI_SUCCESS &&
        PMPI_Group_from_session_pset(*session, "mpi://WORLD", &group) == MPI_SUCCESS) {
        PMPI_Group_rank(group, &rank);
        PMPI_Group_free(&group);
    }
    if (result == MPI_SUCCESS)
        sluice_lifetime_begin_session(rank);
    pthread_mutex_unlock(&lifetime_mutex);
    return result;
}

int sluice_enter_MPI_Session_finalize(MPI_Session *session)
{
    if (!session || *session == MPI_SESSION_NULL)
        return sluice_native.MPI_Session_finalize(session);
    pthread_mutex_lock(&lifetime_mutex);
    sluice_lifetime_end_session();
    int result = sluice_native.MPI_Session_finalize(session);
    close_remaining_files();
    pthread_mutex_unlock(&lifetime_mutex);
    return result;
}
#endif

int sluice_enter_MPI_Error_string(int code, char *text, int *length)
{
    return text && length && sluice_get_error_string(code, text, length)
               ? MPI_SUCCESS
               : sluice_native.MPI_Error_string(code, text, length);
}
