/*
 * test/suite: runs the tests that match its arguments, and writes a log and a result file of each for
 * test/run.
 */
#include "test/support/gpu.h"
#include "test/support/harness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

static const char usage[] =
    "usage: suite [OPTION...] PATTERN...    runs the tests that match, in a new directory under $PFS or .\n"
    "  --list            print the names of all tests\n"
    "  --logs DIRECTORY  write each test's .log and .result files there\n"
    "  --limit SECONDS   the timeout of each test\n"
    "  --seed N          the first seed of the model test\n"
    "  --count N         the number of sequences of the model test\n"
    "  --gpu LIBRARY     load this CUDA driver, and move the buffers of accesses to its memory\n"
    "  --single-thread   start MPI without MPI_THREAD_MULTIPLE\n"
    "  --peer            do not require that Sluice serves the files\n";

enum { MAX_TESTS = 512 };

static struct test {
    char name[128];
    unsigned requirements;
    void (*body)();
} tests[MAX_TESTS];
static int test_count;

int rank, rank_count;
struct test_config test_config = {.seed = 1, .sequence_count = 150};

static const char *log_directory, *skip_reason;
static char initial_directory[PATH_MAX];
static unsigned timeout_seconds = 120;
static int thread_level = MPI_THREAD_MULTIPLE;

void register_test(const char *file, const char *name, unsigned requirements, void (*body)())
{
    REQUIRE(test_count < MAX_TESTS);
    struct test *test = &tests[test_count++];
    const char *directory = strrchr(file, '/');
    while (directory > file && directory[-1] != '/')
        directory--;
    snprintf(test->name, sizeof test->name, "%.*s/%s", (int)(strlen(directory) - strlen(".c")), directory,
             name);
    test->requirements = requirements;
    test->body = body;
}

void skip_test(const char *reason)
{
    skip_reason = reason;
}

void restart_timeout()
{
    alarm(timeout_seconds);
}

static struct sigaction previous_actions[NSIG];

/* Prints the current test case, then restores the previous handler, so that Open MPI prints a backtrace. */
static void handle_fatal_signal(int signal_number)
{
    const char *prefix = signal_number == SIGALRM ? "timed out in [" : "crashed in [", *label = get_context();
    const struct iovec line[] = {
        {(void *)prefix, strlen(prefix)}, {(void *)label, strlen(label)}, {"]\n", 2}};
    if (writev(STDERR_FILENO, line, ARRAY_LENGTH(line)) < 0)
        _exit(1);
    sigaction(signal_number, &previous_actions[signal_number], nullptr);
    /* After a fault, the instruction is executed again and raises the signal itself. */
    if (signal_number == SIGALRM)
        raise(signal_number);
}

static void install_signal_handlers()
{
    static const int signal_numbers[] = {SIGALRM, SIGSEGV, SIGFPE, SIGABRT};
    EACH (signal_number, signal_numbers)
        sigaction(*signal_number, &(struct sigaction){.sa_handler = handle_fatal_signal},
                  &previous_actions[*signal_number]);
}

static char *make_log_path(const struct test *test, const char *suffix)
{
    char *name = format_string("%s", test->name);
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '.';
    return format_string("%s/%s.%s", log_directory, name, suffix);
}

static void open_log(const struct test *test)
{
    int log = open(make_log_path(test, "log"), O_WRONLY | O_CREAT | O_APPEND, 0644);
    REQUIRE(log >= 0 && dup2(log, STDERR_FILENO) >= 0);
    close(log);
}

static void report_result(const struct test *test, const char *result, const char *detail)
{
    if (rank != 0)
        return;
    printf("%s %s %s\n", result, test->name, detail);
    fflush(stdout);
    if (!log_directory)
        return;
    FILE *file = fopen(make_log_path(test, "result"), "w");
    REQUIRE(file && fprintf(file, "%s %s\n", result, detail) > 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

static const char *get_base_directory()
{
    const char *directory = getenv("PFS");
    return directory ? directory : initial_directory;
}

/* Returns true if no check failed on any rank. */
static bool run_in_temporary_directory(const struct test *test)
{
    char directory[PATH_MAX];
    REQUIRE(snprintf(directory, sizeof directory, "%s/sluice-test.XXXXXX", get_base_directory()) < PATH_MAX);
    REQUIRE(rank != 0 || mkdtemp(directory));
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    REQUIRE(chdir(directory) == 0);
    test->body();
    free_test_allocations();
    REQUIRE(chdir(initial_directory) == 0);
    bool passed = sum_over_ranks(get_failure_count()) == 0;
    if (rank == 0)
        nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return passed;
}

/* Describes the lowest bit of `unmet`. test/run counts the omitted tests by this description. */
static const char *describe_requirement(unsigned unmet)
{
    static const struct {
        unsigned bit;
        const char *description;
    } requirements[] = {
        {MULTIPLE_RANKS, "at least 2 ranks"},
        {SINGLE_NODE, "a single node"},
        {THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
        {SHARED_COUNTER, "a sharedfp other than individual"},
        {DEFAULT_SHAREDFP, "the default sharedfp"},
        {DEFAULT_BUFFERS, "the default collective buffer size"},
        {DEFAULT_DISK, "ext4, XFS or Btrfs with the default components"},
        {GPU, "GPU buffers"},
        {GPU_DOUBLE, "the test double of the GPU driver"},
        {WRITE_BEHIND, "write-behind"},
    };
    EACH (requirement, requirements)
        if (unmet & requirement->bit)
            return requirement->description;
    return "an undescribed requirement";
}

static bool run_test(const struct test *test)
{
    if (test->requirements & ~test_config.features) {
        report_result(test, "omit", describe_requirement(test->requirements & ~test_config.features));
        return true;
    }
    if (log_directory)
        open_log(test);
    clear_failures();
    skip_reason = nullptr;
    restart_timeout();
    double start = MPI_Wtime();
    bool passed = run_in_temporary_directory(test);
    if (passed && skip_reason)
        report_result(test, "skip", skip_reason);
    else
        report_result(test, passed ? "pass" : "fail", format_string("%.2f s", MPI_Wtime() - start));
    wait_for_all_ranks();
    return passed;
}

static unsigned detect_features(int provided_level)
{
    MPI_Comm node_comm;
    int local_size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    MPI_Comm_size(node_comm, &local_size);
    MPI_Comm_free(&node_comm);
    const char *sharedfp = getenv("OMPI_MCA_sharedfp");
    struct statfs file_system;
    bool has_forced_component = getenv("OMPI_MCA_fs") || getenv("OMPI_MCA_fbtl") || getenv("OMPI_MCA_fcoll");
    bool default_disk = !has_forced_component && statfs(get_base_directory(), &file_system) == 0 &&
                        (file_system.f_type == EXT4_SUPER_MAGIC || file_system.f_type == XFS_SUPER_MAGIC ||
                         file_system.f_type == BTRFS_SUPER_MAGIC);
    return (dlsym(RTLD_DEFAULT, "sluice_intercept_state") ? WRITE_BEHIND : 0) |
           (default_disk ? DEFAULT_DISK : 0) | (rank_count > 1 ? MULTIPLE_RANKS : 0) |
           (local_size == rank_count ? SINGLE_NODE : 0) |
           (provided_level == MPI_THREAD_MULTIPLE ? THREAD_MULTIPLE : 0) | (sharedfp ? 0 : DEFAULT_SHAREDFP) |
           (sharedfp && strcmp(sharedfp, "individual") == 0 ? 0 : SHARED_COUNTER) |
           (getenv("OMPI_MCA_io_ompio_bytes_per_agg") ? 0 : DEFAULT_BUFFERS);
}

[[noreturn]] static void list_tests()
{
    for (int i = 0; i < test_count; i++)
        puts(tests[i].name);
    exit(0);
}

static void parse_options(int argc, char **argv)
{
    static const struct option options[] = {{"list", no_argument, nullptr, 'l'},
                                            {"logs", required_argument, nullptr, 'o'},
                                            {"limit", required_argument, nullptr, 't'},
                                            {"seed", required_argument, nullptr, 's'},
                                            {"count", required_argument, nullptr, 'n'},
                                            {"single-thread", no_argument, nullptr, '1'},
                                            {"peer", no_argument, nullptr, 'p'},
                                            {"gpu", required_argument, nullptr, 'g'},
                                            {}};
    for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        long value = optarg ? strtol(optarg, nullptr, 10) : 0;
        switch (option) {
        case 'l':
            list_tests();
        case 'o':
            log_directory = optarg;
            break;
        case 't':
            timeout_seconds = (unsigned)value;
            break;
        case 's':
            test_config.seed = value;
            break;
        case 'n':
            test_config.sequence_count = value;
            break;
        case '1':
            thread_level = MPI_THREAD_SINGLE;
            break;
        case 'g':
            test_config.gpu_library = optarg;
            break;
        case 'p':
            test_config.other_library = true;
            break;
        default:
            fputs(usage, stderr);
            exit(2);
        }
    }
}

int main(int argc, char **argv)
{
    int provided_level;
    bool passed = true;
    parse_options(argc, argv);
    if (optind == argc) {
        fputs(usage, stderr);
        return 2;
    }
    REQUIRE(getcwd(initial_directory, sizeof initial_directory));
    restart_timeout();
    MPI_Init_thread(nullptr, nullptr, thread_level, &provided_level);
    install_signal_handlers();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    /* Open MPI 4.1 raises the errors of a file's requests on this communicator. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_config.features = detect_features(provided_level) | detect_gpu_features();

    int saved_stderr = dup(STDERR_FILENO);
    for (int argument_index = optind; argument_index < argc; argument_index++)
        for (int i = 0; i < test_count; i++)
            if (fnmatch(argv[argument_index], tests[i].name, 0) == 0)
                passed &= run_test(&tests[i]);
    dup2(saved_stderr, STDERR_FILENO);
    clear_failures();
    free_test_allocations();
    MPI_Finalize();
    /* If the results are written to files, the exit status reports only whether the launch completed. */
    return passed || log_directory ? 0 : 1;
}
