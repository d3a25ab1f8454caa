/* The thresholds of the nonblocking layer. A name in parentheses is the MCA parameter io_ompio_NAME that
 * overrides the value. */
#pragma once

#include "opal/clock.h"
#include "opal/common.h"

/* Bytes of a call that may be coalesced (coalesce_max_size). A larger one amortizes its own system call. */
constexpr int64_t SLUICE_COALESCE_MAX_BYTES = 16 * SLUICE_KIB;
/* Bytes between two coalesced calls. The fbtl may allocate blocks for a batch's holes, but not for a whole
 * page. */
constexpr int64_t SLUICE_COALESCE_GAP_LIMIT = 4 * SLUICE_KIB;
/* Calls. A queue of fewer than the minimum does not amortize its layout, and suggests a program that waits
 * after every few calls, so the backoff's calls then bypass it. */
enum { SLUICE_COALESCE_MIN_CALLS = 4, SLUICE_COALESCE_MAX_CALLS = 256, SLUICE_COALESCE_BACKOFF_CALLS = 256 };

/* Bytes (worker_min_size), or system calls, that take much longer than waking the worker thread. */
constexpr int64_t SLUICE_WORKER_MIN_BYTES = SLUICE_MIB;
constexpr int64_t SLUICE_WORKER_MIN_REQUESTS = 257;

/* The worker transfers a nonblocking collective call in slices, between which it can be suspended. The first
 * has this many extents of up to this many bytes, for a program that waits at once. They double up to this
 * factor. */
constexpr int64_t SLUICE_SLICE_EXTENTS = 8;
constexpr int64_t SLUICE_SLICE_EXTENT_BYTES = 16 * SLUICE_KIB;
constexpr int64_t SLUICE_SLICE_GROWTH = 64;

/* Nanoseconds that a rank whose own I/O is done waits for a child that may have left the wait. */
constexpr int64_t SLUICE_RENDEZVOUS_TIMEOUT = SLUICE_SECOND / 4;
