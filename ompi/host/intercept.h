/* The state that the engine shares with libsluice-write-behind, the preloaded library that intercepts the
 * program's communication (mca/io/intercept). */
#pragma once

#include "config.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdint.h>

#define SLUICE_INTERCEPT_BUILD "Sluice " PACKAGE_VERSION " for " MPI_DESCRIPTION

/* The bits of `seen_calls`. A program that finds MPI's functions in their own library bypasses the wrappers.
 */
enum { SLUICE_SEEN_INIT = 1, SLUICE_SEEN_OPEN = 2 };

/* The bits of `pending`. */
enum {
    SLUICE_PENDING_BUFFER = 1,       /* the buffer or a staging log has data */
    SLUICE_PENDING_POSITIONED = 2,   /* not all of that data was written through a shared pointer */
    SLUICE_PENDING_CLIENT_CACHE = 4, /* an incoherent client cache may have dirty data */
    SLUICE_PENDING_FLUSH = 8,        /* a thread is flushing the client caches */
};

/* `world_call_counter` adds this for each collective call that has started, and 1 for each that has not
 * returned. */
constexpr int64_t SLUICE_WORLD_CALL = 1 << 16;

typedef struct {
    const char *build; /* SLUICE_INTERCEPT_BUILD */

    /* The wrappers maintain these. */
    void (*set_close_result)(int error_class); /* Open MPI discards the result of an io component's close */
    atomic_int seen_calls;
    atomic_int window_count;
    _Atomic int64_t world_call_counter; /* the blocking collective calls on MPI_COMM_WORLD */
    atomic_uint receive_epoch;          /* odd if this process has received anything since it was last read */

    /* The engine maintains these. Its own MPI calls are not intercepted. */
    _Atomic uintptr_t engine_start, engine_size;
    atomic_int pending;
    void (*_Atomic flush)(); /* before a send if `pending`, and before a new window */
    void (*_Atomic flush_collectively)(MPI_Comm comm); /* instead, before any blocking collective call */
} sluice_intercept_t;

static inline void sluice_intercept_record_receive(sluice_intercept_t *intercept)
{
    if (!(intercept->receive_epoch & 1))
        intercept->receive_epoch |= 1;
}

/* ---- In the engine ---- */

/* The library's state; or, with a `build` of nullptr, a private one. */
extern sluice_intercept_t *_Atomic sluice_intercept;

/* Looks for the library. Later calls have no effect. */
void sluice_intercept_attach();

/* Returns a number that differs from the previous result if another rank may have signalled this process
 * since. Through a window, that is possible at any time. */
unsigned sluice_intercept_get_epoch();
