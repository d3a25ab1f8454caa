#include "mca/io/pmpi/errhandler.h"

#include "mca/io/pmpi/entries.h"
#include "mca/io/pmpi/handle.h"
#include "opal/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct callback {
    MPI_Errhandler errhandler;
    void (*invoke)(const struct callback *callback, MPI_File handle, int code);
    void (*function)();
    void *state;
    struct callback *next;
} callback_t;

/* Protects the callbacks, each handle's error handler, and the library's for MPI_FILE_NULL. It is recursive
 * because the library calls the last of these when it rejects an argument. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static callback_t *callbacks;

static callback_t *find_callback(MPI_Errhandler errhandler)
{
    callback_t *callback = callbacks;
    while (callback && callback->errhandler != errhandler)
        callback = callback->next;
    return callback;
}

/* No public call tells when the library frees an error handler, so an entry stays until its value is reused.
 */
static int record_callback(callback_t callback)
{
    pthread_mutex_lock(&mutex);
    callback_t *entry = find_callback(callback.errhandler);
    callback.next = entry ? entry->next : callbacks;
    if (!entry && (entry = malloc(sizeof *entry)))
        callbacks = entry;
    if (entry)
        *entry = callback;
    pthread_mutex_unlock(&mutex);
    return sluice_raise_error(MPI_FILE_NULL, entry ? MPI_SUCCESS : MPI_ERR_NO_MEM,
                              "MPI_File_create_errhandler");
}

static void invoke_c(const callback_t *callback, MPI_File handle, int code)
{
    ((MPI_File_errhandler_function *)callback->function)(&handle, &code);
}

int sluice_enter_MPI_File_create_errhandler(MPI_File_errhandler_function *function,
                                            MPI_Errhandler *errhandler)
{
    int result = sluice_native.MPI_File_create_errhandler(function, errhandler);
    return result ? result
                  : record_callback((callback_t){*errhandler, invoke_c, .function = (void (*)())function});
}

#ifdef HAVE_PMPIX_FILE_CREATE_ERRHANDLER_X
static void invoke_with_state(const callback_t *callback, MPI_File handle, int code)
{
    ((MPIX_File_errhandler_function_x *)callback->function)(handle, code, callback->state);
}

int sluice_enter_MPIX_File_create_errhandler_x(MPIX_File_errhandler_function_x *function,
                                               MPIX_Destructor_function *destructor, void *state,
                                               MPI_Errhandler *errhandler)
{
    int result = sluice_native.MPIX_File_create_errhandler_x(function, destructor, state, errhandler);
    return result ? result
                  : record_callback(
                        (callback_t){*errhandler, invoke_with_state, (void (*)())function, .state = state});
}
#endif

#ifdef OPEN_MPI
static void invoke_fortran(const callback_t *callback, MPI_File handle, int code)
{
    ((void (*)(MPI_Fint *, MPI_Fint *))callback->function)(&(MPI_Fint){sluice_enter_MPI_File_c2f(handle)},
                                                           &(MPI_Fint){code});
}

/* The C function of a Fortran error handler, for the errors that the library itself raises. */
static void forward_to_fortran(MPI_File *handle, int *code, ...)
{
    sluice_errhandler_invoke(*handle, *code, "MPI_File_call_errhandler");
}

void sluice_enter_fortran_create_errhandler(void (*function)(), MPI_Fint *errhandler, MPI_Fint *error)
{
    MPI_Errhandler created;
    int result = sluice_native.MPI_File_create_errhandler(forward_to_fortran, &created);
    if (result == MPI_SUCCESS) {
        *errhandler = PMPI_Errhandler_c2f(created);
        result = record_callback((callback_t){created, invoke_fortran, .function = function});
    }
    if (error)
        *error = result;
}
#endif

MPI_Errhandler sluice_errhandler_get_default()
{
    MPI_Errhandler errhandler = MPI_ERRORS_RETURN;
    pthread_mutex_lock(&mutex);
    sluice_native.MPI_File_get_errhandler(MPI_FILE_NULL, &errhandler);
    pthread_mutex_unlock(&mutex);
    return errhandler;
}

/* The only public way to a new reference is to set an error handler and get it. The caller holds the mutex.
 */
static int retain_errhandler(MPI_Errhandler errhandler, MPI_Errhandler *reference)
{
    MPI_Errhandler saved = sluice_errhandler_get_default();
    int result = sluice_native.MPI_File_set_errhandler(MPI_FILE_NULL, errhandler);
    if (result == MPI_SUCCESS)
        *reference = sluice_errhandler_get_default();
    sluice_native.MPI_File_set_errhandler(MPI_FILE_NULL, saved);
    PMPI_Errhandler_free(&saved);
    return result;
}

void sluice_abort_job(int code)
{
    /* MPICH's launcher drops the output that it has not yet forwarded. */
    enum { OUTPUT_DELAY_MICROSECONDS = 250'000 };
    usleep(OUTPUT_DELAY_MICROSECONDS);
    PMPI_Abort(MPI_COMM_WORLD, code);
}

static bool is_fatal(MPI_Errhandler errhandler)
{
#ifdef MPI_ERRORS_ABORT
    if (errhandler == MPI_ERRORS_ABORT)
        return true;
#endif
    return errhandler == MPI_ERRORS_ARE_FATAL;
}

int sluice_errhandler_invoke(MPI_File handle, int code, const char *call_name)
{
    pthread_mutex_lock(&mutex);
    MPI_Errhandler errhandler =
        handle == MPI_FILE_NULL ? sluice_errhandler_get_default() : ((sluice_handle_t *)handle)->errhandler;
    const callback_t *entry = find_callback(errhandler), callback = entry ? *entry : (callback_t){};
    bool must_abort = is_fatal(errhandler);
    if (handle == MPI_FILE_NULL)
        PMPI_Errhandler_free(&errhandler);
    pthread_mutex_unlock(&mutex);
    if (must_abort) {
        char text[MPI_MAX_ERROR_STRING];
        PMPI_Error_string(code, text, &(int){});
        sluice_log("%s: %s; aborting, because the error handler is MPI_ERRORS_ARE_FATAL or MPI_ERRORS_ABORT",
                   call_name, text);
        sluice_abort_job(code);
    }
    if (callback.invoke)
        callback.invoke(&callback, handle, code);
    return code;
}

static bool is_valid_target(MPI_File handle)
{
    return handle == MPI_FILE_NULL || sluice_get_open_file(handle);
}

int sluice_enter_MPI_File_call_errhandler(MPI_File handle, int code)
{
    if (!is_valid_target(handle))
        return sluice_raise_invalid_file("MPI_File_call_errhandler");
    sluice_errhandler_invoke(handle, code, "MPI_File_call_errhandler");
    return MPI_SUCCESS;
}

int sluice_enter_MPI_File_get_errhandler(MPI_File handle, MPI_Errhandler *errhandler)
{
    if (!is_valid_target(handle))
        return sluice_raise_invalid_file("MPI_File_get_errhandler");
    if (!errhandler)
        return sluice_raise_error(handle, MPI_ERR_ARG, "MPI_File_get_errhandler");
    pthread_mutex_lock(&mutex);
    int result = handle == MPI_FILE_NULL
                     ? sluice_native.MPI_File_get_errhandler(handle, errhandler)
                     : retain_errhandler(((sluice_handle_t *)handle)->errhandler, errhandler);
    pthread_mutex_unlock(&mutex);
    return result;
}

int sluice_enter_MPI_File_set_errhandler(MPI_File handle, MPI_Errhandler errhandler)
{
    if (!is_valid_target(handle))
        return sluice_raise_invalid_file("MPI_File_set_errhandler");
    if (errhandler == MPI_ERRHANDLER_NULL)
        return sluice_raise_error(handle, MPI_ERR_ARG, "MPI_File_set_errhandler");
    sluice_handle_t *object = handle == MPI_FILE_NULL ? nullptr : (sluice_handle_t *)handle;
    pthread_mutex_lock(&mutex);
    MPI_Errhandler previous = object ? object->errhandler : MPI_ERRHANDLER_NULL;
    int result = object ? retain_errhandler(errhandler, &object->errhandler)
                        : sluice_native.MPI_File_set_errhandler(handle, errhandler);
    if (object && result == MPI_SUCCESS)
        PMPI_Errhandler_free(&previous);
    pthread_mutex_unlock(&mutex);
    return result;
}
