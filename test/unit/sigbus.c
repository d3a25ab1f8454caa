/* The SIGBUS guard handles its own faults, and chains all others. Each scenario runs in a new process. */
#include "opal/sigbus.h"
#include "test/unit/support/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 1 << 16, HANDLED = 40, KILLED = 128 + SIGBUS };

static char *mapping; /* a mapping of a file that is empty */
static struct sigaction previous_action;
static sigjmp_buf recovery;
static volatile int calls;

static void read_byte(void *address)
{
    (void)*(volatile char *)address;
}

static void install_guard()
{
    sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, &mapping);
}

static void exit_from_handler(int)
{
    _exit(HANDLED + calls);
}

static void jump_from_handler(int, siginfo_t *info, void *)
{
    calls += info->si_addr == mapping;
    siglongjmp(recovery, 1);
}

static void chain_to_previous(int number, siginfo_t *info, void *context)
{
    calls++;
    previous_action.sa_sigaction(number, info, context);
}

static void install_handler(void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              &previous_action);
}

static int run_in_child(void (*scenario)(int), int flags)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){});
        signal(SIGBUS, SIG_DFL);
        signal(SIGSEGV, SIG_DFL);
        mapping = mmap(nullptr, LENGTH, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
        scenario(flags);
        _exit(calls);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void own_faults(int flags)
{
    install_guard();
    for (int i = 0; i < 3; i++)
        calls += !sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, mapping + LENGTH - 1);
    calls += sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, &flags);
}

static void faults_once_blocked(int flags)
{
    sigset_t mask;
    install_guard();
    sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, &flags);
    sigfillset(&mask);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    for (int i = 0; i < 2; i++)
        calls += !sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, mapping);
    sigprocmask(SIG_SETMASK, nullptr, &mask);
    calls += sigismember(&mask, SIGBUS);
    raise(SIGBUS);
    calls += !sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, &flags);
}

static void fault_after_a_later_handler(int)
{
    install_guard();
    signal(SIGBUS, exit_from_handler);
    calls += !sluice_run_with_sigbus_guard(mapping, LENGTH, read_byte, mapping);
}

static void fault_outside_the_mapping(int with_handler)
{
    if (with_handler)
        signal(SIGBUS, exit_from_handler);
    install_guard();
    install_guard();
    sluice_run_with_sigbus_guard(mapping, LENGTH - 1, read_byte, mapping + LENGTH - 1);
}

static void ignored_signal(int then_fault)
{
    signal(SIGBUS, SIG_IGN);
    install_guard();
    raise(SIGBUS);
    if (then_fault)
        read_byte(mapping);
}

static void later_handler_recovers(int flags)
{
    install_guard();
    install_handler(jump_from_handler, flags);
    install_guard();
    sigsetjmp(recovery, 1);
    if (calls < 3)
        read_byte(mapping);
}

static void later_handler_chains(int flags)
{
    signal(SIGBUS, exit_from_handler);
    install_guard();
    install_handler(chain_to_previous, flags);
    install_guard();
    read_byte(mapping);
}

UNIT(own_faults_abort_the_function)
{
    assert_int_equal(run_in_child(own_faults, 0), 4);
    assert_int_equal(run_in_child(faults_once_blocked, 0), 4);
    assert_int_equal(run_in_child(fault_after_a_later_handler, 0), 1);
}

UNIT(other_faults_reach_the_previous_action)
{
    assert_int_equal(run_in_child(fault_outside_the_mapping, true), HANDLED);
    assert_int_equal(run_in_child(fault_outside_the_mapping, false), KILLED);
    assert_int_equal(run_in_child(ignored_signal, false), 0);
    assert_int_equal(run_in_child(ignored_signal, true), KILLED);
}

UNIT(a_handler_may_exit_by_siglongjmp)
{
    assert_int_equal(run_in_child(later_handler_recovers, 0), 3);
    assert_int_equal(run_in_child(later_handler_recovers, SA_NODEFER), 3);
    assert_int_equal(run_in_child(later_handler_recovers, SA_RESETHAND), KILLED);
}

UNIT(a_chain_of_handlers_does_not_loop)
{
    assert_int_equal(run_in_child(later_handler_chains, 0), HANDLED + 1);
    assert_int_equal(run_in_child(later_handler_chains, SA_NODEFER), HANDLED + 1);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_faults_abort_the_function),
        cmocka_unit_test(other_faults_reach_the_previous_action),
        cmocka_unit_test(a_handler_may_exit_by_siglongjmp),
        cmocka_unit_test(a_chain_of_handlers_does_not_loop),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
