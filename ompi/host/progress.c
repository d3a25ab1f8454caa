#include "ompi/host/progress.h"

#include "ompi/host/host.h"

typedef int poll_function_t();

/* One entry for each module that polls: operations, the coalesce queue and the counter server. */
static poll_function_t *_Atomic poll_functions[4];

static int poll_all()
{
    int event_count = 0;
    for (int i = 0; i < SLUICE_COUNT_OF(poll_functions) && poll_functions[i]; i++)
        event_count += poll_functions[i]();
    return event_count;
}

void sluice_progress_register(poll_function_t *poll)
{
    for (int i = 0; i < SLUICE_COUNT_OF(poll_functions) && poll_functions[i] != poll; i++) {
        poll_function_t *existing = nullptr;
        if (atomic_compare_exchange_strong(&poll_functions[i], &existing, poll) || existing == poll)
            break;
    }
    sluice_host_register_progress(poll_all);
}

void sluice_progress()
{
    sluice_host_progress();
    poll_all();
}
