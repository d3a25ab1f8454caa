#include "opal/worker.h"

#include "opal/clock.h"
#include "opal/thread.h"
#include "opal/tuning.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER, finished;
static sluice_task_t *head, **tail = &head;
static bool is_started;
static int pending_count;
static cpu_set_t allowed_cpus;
static bool has_new_cpus;

/* pthread_cond_clockwait needs glibc 2.30. */
[[gnu::constructor]] static void init_finished()
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&finished, &attributes);
    pthread_condattr_destroy(&attributes);
}

static void *run_tasks(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!head)
            pthread_cond_wait(&submitted, &lock);
        if (has_new_cpus)
            sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
        has_new_cpus = false;
        sluice_task_t *task = head;
        head = task->next;
        if (!head)
            tail = &head;
        pthread_mutex_unlock(&lock);
        task->run(task);
        pthread_mutex_lock(&lock);
        atomic_store(&task->is_pending, false);
        pending_count--;
        pthread_cond_broadcast(&finished);
    }
    return unused;
}

void sluice_worker_submit(sluice_task_t *task)
{
    pthread_mutex_lock(&lock);
    bool is_queued = is_started = is_started || sluice_thread_start(run_tasks) == 0;
    if (is_queued) {
        atomic_store(&task->is_pending, true);
        pending_count++;
        task->next = nullptr;
        *tail = task;
        tail = &task->next;
    }
    pthread_mutex_unlock(&lock);
    if (is_queued)
        pthread_cond_signal(&submitted);
    else
        task->run(task);
}

void sluice_worker_add_cpus(const cpu_set_t *cpus)
{
    pthread_mutex_lock(&lock);
    CPU_OR(&allowed_cpus, &allowed_cpus, cpus);
    has_new_cpus = true;
    pthread_mutex_unlock(&lock);
}

void sluice_worker_sleep(sluice_task_t *task)
{
    int64_t end = sluice_get_time_ns() + SLUICE_WORKER_SLEEP_NS;
    struct timespec deadline = {end / SLUICE_SECOND, end % SLUICE_SECOND};
    pthread_mutex_lock(&lock);
    if (task ? sluice_task_is_pending(task) : pending_count > 0)
        pthread_cond_timedwait(&finished, &lock, &deadline);
    pthread_mutex_unlock(&lock);
}

void sluice_worker_wait_all()
{
    pthread_mutex_lock(&lock);
    while (pending_count > 0)
        pthread_cond_wait(&finished, &lock);
    pthread_mutex_unlock(&lock);
}
