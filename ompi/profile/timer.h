/* Counts every call, and times as many as is cheap. Reading the clock twice would add 5% to a small
 * read, so of calls that come in quick succession only a sample is timed. */
#pragma once

#include "ompi/profile/record.h"
#include "opal/clock.h"

/* A running measurement. All zeros if the call is not timed. */
typedef struct {
    sluice_bin_t *bin;
    int64_t start_time;
} sluice_timer_t;

void sluice_timer_record_sample(sluice_timer_t timer);

static inline sluice_bin_t *sluice_record_get_bin(sluice_record_t *record, int op, int64_t bytes)
{
    /* The highest bit of 4 * bytes + 1 is at twice the class, or one above that. */
    uint64_t bounded = sluice_min(bytes, SLUICE_GIB);
    return &record->bins[op][(63U ^ __builtin_clzll(4 * bounded + 1)) / 2];
}

/* A locked addition would be a tenth of a small read, so it is used only if `contended`. */
static inline int64_t sluice_counter_add(_Atomic int64_t *counter, int64_t amount, bool contended)
{
    if (__builtin_expect(contended, false))
        return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
    int64_t previous = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, previous + amount, memory_order_relaxed);
    return previous;
}

/* `record` is nullptr when nothing is being profiled. */
static inline sluice_timer_t sluice_timer_start(sluice_record_t *record, int op, int64_t bytes)
{
    if (!record)
        return (sluice_timer_t){};
    sluice_bin_t *bin = sluice_record_get_bin(record, op, bytes);
    bool contended = op >= SLUICE_OP_AGGREGATOR_IO || record->is_threaded;
    sluice_counter_add(&bin->bytes, bytes, contended);
    int64_t call_index = sluice_counter_add(&bin->calls, 1, contended);
    if (__builtin_expect(call_index < atomic_load_explicit(&bin->next_sample, memory_order_relaxed), true))
        return (sluice_timer_t){};
    atomic_store_explicit(&bin->op, op, memory_order_relaxed);
    return (sluice_timer_t){bin, sluice_get_time_ns()};
}

static inline void sluice_timer_stop(sluice_timer_t timer)
{
    if (timer.bin)
        sluice_timer_record_sample(timer);
}

/* Returns the status of `call`. Without a record, it costs one branch, and `bytes` is not evaluated. */
#define SLUICE_TIMED(record, op, bytes, call)                                \
    (!(record) ? (call) : __extension__({                                    \
        sluice_timer_t timer_ = sluice_timer_start((record), (op), (bytes)); \
        sluice_status_t status_ = (call);                                    \
        sluice_timer_stop(timer_);                                           \
        status_;                                                             \
    }))
