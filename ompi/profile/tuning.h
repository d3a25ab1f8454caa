/* The thresholds of the profiler. */
#pragma once

/* Nanoseconds, calls. A bin times about one call in each period, and so all calls that are further apart. */
enum { SLUICE_SAMPLE_PERIOD_NS = 100'000, SLUICE_SAMPLE_MAX_SKIPPED = 2000 };
/* Nanoseconds. A sample's time beyond this is an outlier, and is not extrapolated to the untimed calls. */
enum { SLUICE_SAMPLE_OUTLIER_NS = 100'000 };
/* Measurements of the clock's overhead: enough that one of them is not interrupted. */
enum { SLUICE_CLOCK_CALIBRATION_COUNT = 16 };
/* Nanoseconds, ratio. Saves are this far apart, and take at most 1/RATIO of the time on slow storage. */
enum { SLUICE_SAVE_INTERVAL_NS = 1'000'000'000, SLUICE_SAVE_INTERVAL_RATIO = 200 };
/* Slots, nanoseconds. At least half of the slots cover a run. A slot's duration is a multiple of 1000. */
enum { SLUICE_TIMELINE_SLOT_COUNT = 256, SLUICE_TIMELINE_MIN_SLOT_NS = 1000 };
