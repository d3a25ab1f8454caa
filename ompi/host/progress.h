/* The one progress function. The host calls it from its own progress engine, and every loop in which Sluice
 * waits calls it too, so that no blocking call depends on the host's callback. */
#pragma once

#include "opal/worker.h"

/* `poll` must not block, and returns the number of events that it completed. Call this whenever there is new
 * work, because the host may drop its registration. Repeats have no effect. */
void sluice_progress_register(int (*poll)());

/* Runs the host's progress engine, and every registered function. */
void sluice_progress();

/* One iteration of a loop that waits for the worker thread: see sluice_worker_sleep. */
static inline void sluice_progress_and_sleep(sluice_task_t *task)
{
    sluice_progress();
    sluice_worker_sleep(task);
}
