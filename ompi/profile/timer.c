#include "ompi/profile/timer.h"

#include "ompi/profile/record_table.h"
#include "ompi/profile/timeline.h"
#include "ompi/profile/tuning.h"

/* Returns the nanoseconds that reading the clock adds to a measurement. */
static int64_t get_clock_overhead()
{
    static _Atomic int64_t overhead = -1;
    if (overhead < 0) {
        int64_t minimum = INT64_MAX;
        for (int i = 0; i < SLUICE_CLOCK_CALIBRATION_COUNT; i++) {
            int64_t start_time = sluice_get_time_ns();
            minimum = sluice_min(minimum, sluice_get_time_ns() - start_time);
        }
        overhead = minimum;
    }
    return overhead;
}

void sluice_timer_record_sample(sluice_timer_t timer)
{
    sluice_bin_t *bin = timer.bin;
    int64_t now = sluice_get_time_ns(), duration = now - timer.start_time, calls = bin->calls;
    int64_t weight = sluice_max(calls - atomic_exchange(&bin->covered_calls, calls), 1);
    int64_t interval = now - atomic_exchange(&bin->end_time, now);
    if (bin->start_time == 0)
        bin->start_time = timer.start_time;

    /* The untimed calls cannot have taken more time than has elapsed. */
    int64_t per_call = sluice_min(sluice_max(duration - get_clock_overhead(), 0), SLUICE_SAMPLE_OUTLIER_NS);
    int64_t unaccounted = sluice_max(timer.start_time - bin->start_time - bin->nanoseconds, 0);
    int64_t estimate = duration + sluice_min(per_call * (weight - 1), unaccounted);
    bin->nanoseconds += estimate;
    sluice_timeline_add_interval((int)bin->op, now - estimate, now);
    int64_t calls_per_period = SLUICE_SAMPLE_PERIOD_NS * weight / sluice_max(interval, 1);
    bin->next_sample = calls + sluice_min(calls_per_period, SLUICE_SAMPLE_MAX_SKIPPED);
    sluice_record_table_save_if_due(now);
}
