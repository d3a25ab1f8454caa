/* One background thread, which runs tasks in submission order. Tasks make no MPI calls. */
#pragma once

#include "opal/common.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct sluice_task {
    void (*run)(struct sluice_task *task);
    atomic_bool is_pending;
    struct sluice_task *next;
} sluice_task_t;

/* Runs the task in the calling thread if no thread can be started. */
void sluice_worker_submit(sluice_task_t *task);

/* Lets the thread run on these CPUs too. Until the first call, it inherits the affinity of its creator. */
void sluice_worker_add_cpus(const cpu_set_t *cpus);

/* While the task is pending, sleeps for a fraction of a millisecond at most. With nullptr, any task counts.
 * A thread that polls calls this, so as not to take the worker's core. */
void sluice_worker_sleep(sluice_task_t *task);

void sluice_worker_wait_all();

static inline bool sluice_task_is_pending(sluice_task_t *task)
{
    return atomic_load(&task->is_pending);
}
