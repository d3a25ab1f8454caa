/* fbtl uring, whose requests no preloaded library can fail: the kernel has to. */
#include "mca/fbtl/fbtl.h"
#include "opal/clock.h"
#include "opal/framework.h"
#include "test/unit/support/tree.h"
#include "test/unit/support/unit.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static const sluice_fbtl_t *uring;
static const sluice_hints_t no_sieving = {.ds_read = SLUICE_DISABLE};

typedef struct {
    sluice_storage_t storage;
    tree_t tree;
    char *data;
} fixture_t;

static fixture_t create_fixture()
{
    fixture_t fixture = {.storage = {.fd = memfd_create("data", 0), .hints = &no_sieving},
                         .tree = create_random_tree(MONOTONIC)};
    fixture.data = malloc(fixture.tree.size);
    fill_random(fixture.data, fixture.tree.size);
    return fixture;
}

static sluice_status_t transfer_data(const fixture_t *fixture, bool is_write, char *memory,
                                     int64_t *bytes_transferred)
{
    sluice_batch_t batch = {
        is_write, {fixture->tree.layout, 0, 0}, sluice_stream_from_buffer(memory), fixture->tree.size, 0, 0,
        0};
    return uring->transfer(nullptr, &fixture->storage, &batch, bytes_transferred);
}

static void free_fixture(fixture_t *fixture)
{
    close(fixture->storage.fd);
    free(fixture->data);
    free_tree(&fixture->tree);
}

static int64_t count_bytes_below(const tree_t *tree, int64_t offset)
{
    int64_t bytes = 0;
    while (bytes < tree->size && tree->offsets[bytes] < offset)
        bytes++;
    return bytes;
}

/* Returns nullptr if a read finds the first `size` bytes, and touches no others. */
static void *read_back(const fixture_t *fixture, int64_t size)
{
    char *actual = calloc(1, fixture->tree.size),
         *expected = memcpy(calloc(1, fixture->tree.size), fixture->data, size);
    int64_t bytes_transferred;
    bool is_correct = transfer_data(fixture, false, actual, &bytes_transferred) == SLUICE_OK &&
                      bytes_transferred == size && memcmp(actual, expected, fixture->tree.size) == 0;
    free(actual);
    free(expected);
    return is_correct ? nullptr : "wrong";
}

static void *read_all(void *fixture)
{
    return read_back(fixture, ((const fixture_t *)fixture)->tree.size);
}

static void load_uring()
{
    static sluice_framework_t fbtl = {.name = "fbtl"};
    sluice_framework_load(&fbtl, BUILD_TREE "/components/.libs");
    const sluice_component_entry_t *entry = sluice_framework_find(&fbtl, "uring");
    if (!entry ||
        entry->component->query(&(sluice_query_t){}, &(sluice_selection_t){.is_user_requested = true})) {
        puts("io_uring is not available");
        exit(77);
    }
    uring = (const sluice_fbtl_t *)entry->component;
    *uring->base.parameters[0].value = SLUICE_ENABLE; /* writes */
}

UNIT(reads_count_to_the_end_of_the_file_and_share_the_ring)
{
    load_uring();
    for (int i = 0; i < 100; i++) {
        fixture_t fixture = create_fixture();
        int64_t bytes_transferred, end = random_int(0, fixture.tree.end);
        assert_int_equal(transfer_data(&fixture, true, fixture.data, &bytes_transferred), SLUICE_OK);
        assert_int_equal(bytes_transferred, fixture.tree.size);

        pthread_t other;
        void *main_error, *thread_error;
        assert_int_equal(pthread_create(&other, nullptr, read_all, &fixture), 0);
        main_error = read_all(&fixture);
        pthread_join(other, &thread_error);
        assert_true(!main_error && !thread_error);

        assert_int_equal(ftruncate(fixture.storage.fd, end), 0);
        assert_null(read_back(&fixture, count_bytes_below(&fixture.tree, end)));
        free_fixture(&fixture);
    }
}

UNIT(a_failed_write_counts_what_came_before)
{
    struct rlimit saved_limit;
    load_uring();
    getrlimit(RLIMIT_FSIZE, &saved_limit);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 100; i++) {
        fixture_t fixture = create_fixture();
        int64_t bytes_transferred, limit = random_int(0, fixture.tree.end - 1);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, saved_limit.rlim_max});
        sluice_status_t status = transfer_data(&fixture, true, fixture.data, &bytes_transferred);
        setrlimit(RLIMIT_FSIZE, &saved_limit);
        assert_int_equal(status, SLUICE_ERR_IO);
        assert_int_equal(bytes_transferred, count_bytes_below(&fixture.tree, limit));
        assert_null(read_back(&fixture, bytes_transferred));
        free_fixture(&fixture);
    }
}

enum { PIPE_BYTES = 16 };

/* Reads scattered bytes from a pipe. Each io_uring_enter of this thread fails, unless it submits requests. */
static void *read_with_failing_waits(void *fd)
{
    struct sock_filter instructions[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_enter, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EBADF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {SLUICE_COUNT_OF(instructions), instructions};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        return "cannot install the seccomp filter";
    sluice_builder_t builder = {};
    sluice_layout_t *layout;
    for (int i = 0; i < PIPE_BYTES; i++)
        sluice_builder_add_extent(&builder, 2 * i, 1);
    if (sluice_builder_finish(&builder, &layout))
        return "cannot create the layout";

    char actual[PIPE_BYTES + 1] = {};
    int64_t bytes_transferred;
    sluice_storage_t storage = {.fd = *(int *)fd, .hints = &no_sieving};
    sluice_batch_t batch = {
        .file = {layout, 0, 0}, .memory = sluice_stream_from_buffer(actual), .bytes = PIPE_BYTES};
    int64_t start_time = sluice_clock_read(CLOCK_THREAD_CPUTIME_ID);
    sluice_status_t status = uring->transfer(nullptr, &storage, &batch, &bytes_transferred);
    int64_t cpu_time = sluice_clock_read(CLOCK_THREAD_CPUTIME_ID) - start_time;
    sluice_layout_release(layout);
    if (status || bytes_transferred != PIPE_BYTES || strlen(actual) != PIPE_BYTES)
        return "the read returned before its requests completed";
    return cpu_time < SLUICE_SECOND / 10 ? nullptr : "the read retried the failed wait in a busy loop";
}

/* This disables the ring, so it is the last test. */
UNIT(a_persistent_wait_error_ends_after_the_requests_complete)
{
    int pipe_fds[2];
    pthread_t thread;
    void *error_message;
    load_uring();
    assert_int_equal(pipe(pipe_fds), 0);
    assert_int_equal(pthread_create(&thread, nullptr, read_with_failing_waits, pipe_fds), 0);
    usleep(400'000);
    assert_int_equal(write(pipe_fds[1], "0123456789abcdef", PIPE_BYTES), PIPE_BYTES);
    pthread_join(thread, &error_message);
    assert_string_equal(error_message ? error_message : "", "");
    close(pipe_fds[0]);
    close(pipe_fds[1]);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_count_to_the_end_of_the_file_and_share_the_ring),
        cmocka_unit_test(a_failed_write_counts_what_came_before),
        cmocka_unit_test(a_persistent_wait_error_ends_after_the_requests_complete),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
