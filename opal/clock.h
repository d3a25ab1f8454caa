/* Clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

constexpr int64_t SLUICE_SECOND = 1'000'000'000;

static inline int64_t sluice_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SLUICE_SECOND + now.tv_nsec;
}

/* Monotonic time. */
static inline int64_t sluice_get_time_ns()
{
    return sluice_clock_read(CLOCK_MONOTONIC);
}
