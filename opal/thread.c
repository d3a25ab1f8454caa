#include "opal/thread.h"

#include <pthread.h>
#include <signal.h>

int sluice_thread_start(void *(*run)(void *))
{
    sigset_t blocked_signals, saved_mask;
    sigfillset(&blocked_signals);
    sigdelset(&blocked_signals, SIGBUS);
    sigdelset(&blocked_signals, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked_signals, &saved_mask);
    pthread_t thread;
    int error = pthread_create(&thread, nullptr, run, nullptr);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
    if (!error)
        pthread_detach(thread);
    return error;
}
