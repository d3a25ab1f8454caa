#include "opal/sigbus.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

typedef struct {
    sigjmp_buf jump_buffer;
    int64_t start, length;
} scope_t;

/* Other models of thread-local storage may allocate on first use, which a signal handler must not. */
static thread_local scope_t *volatile active_scope __attribute__((tls_model("initial-exec")));
/* The signal that this thread is chaining to another handler, if any. */
static thread_local const siginfo_t *volatile chained_info __attribute__((tls_model("initial-exec")));
static thread_local const void *volatile chained_frame __attribute__((tls_model("initial-exec")));

/* The actions that Sluice replaced most recently, and first. */
static struct sigaction last_action, first_action;

static void chain_signal(const struct sigaction *action, int signum, siginfo_t *info, void *context)
{
    bool is_user_signal = info->si_code <= 0;
    if (action->sa_handler == SIG_IGN && is_user_signal)
        return;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        signal(signum, SIG_DFL);
        raise(signum);
        return;
    }
    sigset_t mask = action->sa_mask;
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, signum);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    if (action->sa_flags & SA_RESETHAND)
        signal(signum, SIG_DFL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signum, info, context);
    else
        action->sa_handler(signum);
}

static void handle_sigbus(int signum, siginfo_t *info, void *context)
{
    scope_t *scope = active_scope;
    if (scope && info->si_code > 0 &&
        (uint64_t)(sluice_to_address(info->si_addr) - scope->start) < (uint64_t)scope->length)
        siglongjmp(scope->jump_buffer, 1);

    /* A handler installed after ours may chain back to ours, which then runs deeper in the stack. After a
     * handler has exited by siglongjmp, a new fault with the same `info` has the same frame address. */
    bool is_reentered = chained_info == info && chained_frame != __builtin_frame_address(0);
    chained_info = info;
    chained_frame = __builtin_frame_address(0);
    chain_signal(is_reentered ? &first_action : &last_action, signum, info, context);
    chained_info = nullptr;
}

static bool install_handler()
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool ever_installed;
    /* With SA_NODEFER, siglongjmp need not restore the signal mask, which costs a system call per copy. */
    struct sigaction action = {.sa_sigaction = handle_sigbus,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART};
    struct sigaction current;
    pthread_mutex_lock(&lock);
    bool installed = sigaction(SIGBUS, nullptr, &current) == 0;
    if (installed && current.sa_sigaction != handle_sigbus) {
        last_action = current;
        if (!ever_installed)
            first_action = current;
        ever_installed = true;
        installed = sigaction(SIGBUS, &action, nullptr) == 0;
    }
    pthread_mutex_unlock(&lock);
    return installed;
}

static bool run_guarded(const void *mapping, int64_t length, void (*function)(void *), void *argument)
{
    scope_t scope;
    scope.start = sluice_to_address(mapping);
    scope.length = length;
    if (sigsetjmp(scope.jump_buffer, 0)) {
        active_scope = nullptr;
        return false;
    }
    active_scope = &scope;
    atomic_signal_fence(memory_order_seq_cst);
    function(argument);
    atomic_signal_fence(memory_order_seq_cst);
    active_scope = nullptr;
    return true;
}

bool sluice_run_with_sigbus_guard(const void *mapping, int64_t length, void (*function)(void *),
                                  void *argument)
{
    sigset_t mask, pending, sigbus_set;
    if (!install_handler() || pthread_sigmask(SIG_BLOCK, nullptr, &mask) != 0)
        return false;
    if (!sigismember(&mask, SIGBUS))
        return run_guarded(mapping, length, function, argument);
    /* A fault whose signal is blocked kills the process. So would unblocking a pending SIGBUS. */
    if (sigpending(&pending) != 0 || sigismember(&pending, SIGBUS))
        return false;
    sigemptyset(&sigbus_set);
    sigaddset(&sigbus_set, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &sigbus_set, nullptr);
    bool is_complete = run_guarded(mapping, length, function, argument);
    pthread_sigmask(SIG_BLOCK, &sigbus_set, nullptr);
    return is_complete;
}
