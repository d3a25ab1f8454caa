#include "ompi/host/intercept.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* The linker defines these in each shared object. */
[[gnu::visibility("hidden")]] extern const char engine_start[] __asm__("__ehdr_start");
[[gnu::visibility("hidden")]] extern const char engine_end[] __asm__("__etext");

static sluice_intercept_t private_state;
sluice_intercept_t *_Atomic sluice_intercept = &private_state;

static void find_library()
{
    sluice_intercept_t *state = dlsym(RTLD_DEFAULT, "sluice_intercept_state");
    if (!state || strcmp(state->build, SLUICE_INTERCEPT_BUILD) != 0)
        return;
    state->engine_start = (uintptr_t)engine_start;
    state->engine_size = (uintptr_t)engine_end - (uintptr_t)engine_start;
    sluice_intercept = state;
}

void sluice_intercept_attach()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_library);
}

unsigned sluice_intercept_get_epoch()
{
    sluice_intercept_t *state = sluice_intercept;
    if (state->window_count > 0)
        sluice_intercept_record_receive(state);
    unsigned epoch = state->receive_epoch;
    if (epoch & 1)
        atomic_compare_exchange_strong(&state->receive_epoch, &(unsigned){epoch}, epoch + 1);
    return (epoch + 1) & ~1U;
}
