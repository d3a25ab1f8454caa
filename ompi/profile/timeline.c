#include "ompi/profile/timeline.h"

#include "ompi/profile/record.h"
#include "ompi/profile/tuning.h"
#include "opal/clock.h"

#include <inttypes.h>
#include <pthread.h>

enum { READ, WRITE, OTHER, WORKER, SERIES_COUNT };
static const char *const series_names[] = {"read", "write", "other", "worker"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int64_t start_time, start_real_time; /* real time aligns the ranks of different nodes */
    int64_t slot_ns;                     /* 0 until the start */
    int64_t busy_ns[SERIES_COUNT][SLUICE_TIMELINE_SLOT_COUNT];
} timeline;

void sluice_timeline_start(int64_t start_time)
{
    timeline.start_time = start_time;
    timeline.start_real_time = sluice_clock_read(CLOCK_REALTIME) - (sluice_get_time_ns() - start_time);
    timeline.slot_ns = SLUICE_TIMELINE_MIN_SLOT_NS;
}

static void double_slot_duration()
{
    for (int series = 0; series < SERIES_COUNT; series++) {
        int64_t *busy_ns = timeline.busy_ns[series];
        for (int slot = 1; slot < SLUICE_TIMELINE_SLOT_COUNT; slot++) {
            busy_ns[slot / 2] += busy_ns[slot];
            busy_ns[slot] = 0;
        }
    }
    timeline.slot_ns *= 2;
}

/* `start` and `end` are relative to the timeline's start. */
static void add_to_slots(int series, int64_t start, int64_t end)
{
    while (end > timeline.slot_ns * SLUICE_TIMELINE_SLOT_COUNT)
        double_slot_duration();
    for (int64_t slot = start / timeline.slot_ns; start < end; slot++) {
        int64_t slot_end = sluice_min((slot + 1) * timeline.slot_ns, end);
        timeline.busy_ns[series][slot] += slot_end - start;
        start = slot_end;
    }
}

static int get_series(int op)
{
    if (op < SLUICE_OP_SPLIT_END)
        return op & SLUICE_OP_WRITE ? WRITE : READ;
    if (op == SLUICE_OP_FLUSH)
        return WRITE;
    return op >= SLUICE_OP_WORKER_IO ? WORKER : OTHER;
}

void sluice_timeline_add_interval(int op, int64_t start_time, int64_t end_time)
{
    if (op >= SLUICE_OP_INDEPENDENT_IO && op < SLUICE_OP_WORKER_IO)
        return; /* the phase is part of a call's interval */
    pthread_mutex_lock(&lock);
    if (timeline.slot_ns > 0)
        add_to_slots(get_series(op), sluice_max(start_time - timeline.start_time, 0),
                     end_time - timeline.start_time);
    pthread_mutex_unlock(&lock);
}

/* Prints thousandths of a slot, rounded up, and omits the trailing zeros. */
static void print_series(int series, FILE *stream)
{
    const int64_t *busy_ns = timeline.busy_ns[series];
    int slot_count = SLUICE_TIMELINE_SLOT_COUNT;
    while (slot_count > 0 && busy_ns[slot_count - 1] == 0)
        slot_count--;
    fprintf(stream, ",\"%s\":[", series_names[series]);
    for (int slot = 0; slot < slot_count; slot++)
        fprintf(stream, "%s%" PRId64, slot ? "," : "",
                sluice_divide_up(busy_ns[slot], timeline.slot_ns / 1000));
    fputc(']', stream);
}

void sluice_timeline_print(FILE *stream)
{
    pthread_mutex_lock(&lock);
    fprintf(stream, "{\"start_ns\":%" PRId64 ",\"slot_ns\":%" PRId64, timeline.start_real_time,
            timeline.slot_ns);
    for (int series = 0; series < SERIES_COUNT; series++)
        print_series(series, stream);
    fputc('}', stream);
    pthread_mutex_unlock(&lock);
}
