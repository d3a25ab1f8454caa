/* Skips an optimization that keeps failing to gain anything, and retries it at growing intervals. */
#pragma once

#include "ompi/write_behind/tuning.h"

#include <stdatomic.h>

/* It only guides a heuristic, so threads may race on it. */
typedef struct {
    atomic_int miss_count, skip_count;
} sluice_backoff_t;

static inline void sluice_backoff_update(sluice_backoff_t *backoff, bool is_miss)
{
    enum { MISS_COUNT_MAX = SLUICE_BACKOFF_MISSES * SLUICE_BACKOFF_MAX_CALLS };
    int miss_count = is_miss ? (int)sluice_min(backoff->miss_count + 1, MISS_COUNT_MAX) : 0;
    atomic_store_explicit(&backoff->miss_count, miss_count, memory_order_relaxed);
    atomic_store_explicit(&backoff->skip_count, miss_count / SLUICE_BACKOFF_MISSES, memory_order_relaxed);
}

static inline bool sluice_backoff_should_skip(sluice_backoff_t *backoff)
{
    int skip_count = backoff->skip_count;
    if (skip_count > 0)
        atomic_store_explicit(&backoff->skip_count, skip_count - 1, memory_order_relaxed);
    return skip_count > 0;
}
