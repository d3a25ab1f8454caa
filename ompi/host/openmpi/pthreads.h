/* Stands in for the headers by which Open MPI 5.0 maps its threads onto POSIX's, where a package has left
 * them out. The host's other headers need these names; configure links this file into their places. */
#ifndef SLUICE_OMPI_HOST_OPENMPI_PTHREADS_H
#define SLUICE_OMPI_HOST_OPENMPI_PTHREADS_H

#include "opal/constants.h"

#include <pthread.h>
#include <sched.h>

typedef pthread_mutex_t opal_thread_internal_mutex_t;
typedef pthread_cond_t opal_thread_internal_cond_t;
typedef pthread_key_t opal_tsd_key_t;

#define OPAL_THREAD_INTERNAL_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define OPAL_THREAD_INTERNAL_COND_INITIALIZER PTHREAD_COND_INITIALIZER

#define SLUICE_AS_OPAL(result) ((result) == 0 ? OPAL_SUCCESS : OPAL_ERR_IN_ERRNO)

/* The host's headers make no recursive mutex. */
#define opal_thread_internal_mutex_init(mutex, recursive) SLUICE_AS_OPAL(pthread_mutex_init(mutex, nullptr))
#define opal_thread_internal_mutex_lock pthread_mutex_lock
#define opal_thread_internal_mutex_trylock pthread_mutex_trylock
#define opal_thread_internal_mutex_unlock pthread_mutex_unlock
#define opal_thread_internal_mutex_destroy pthread_mutex_destroy

#define opal_thread_internal_cond_init(condition) SLUICE_AS_OPAL(pthread_cond_init(condition, nullptr))
#define opal_thread_internal_cond_signal pthread_cond_signal
#define opal_thread_internal_cond_destroy pthread_cond_destroy

#define opal_tsd_get(key, value) (*(value) = pthread_getspecific(key), OPAL_SUCCESS)

static inline void opal_thread_yield()
{
    sched_yield();
}

#endif
