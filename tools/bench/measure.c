/* Measures one phase: time, system calls, network bytes and memory. */
#include "bench.h"

#include <errno.h>
#include <linux/magic.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum counter { REQUESTS, SENT, RECEIVED, COUNTER_COUNT };
enum { SAMPLE_INTERVAL_MICROSECONDS = 200, NET_RECEIVED_COLUMN = 0, NET_SENT_COLUMN = 8 };

/* True on the one rank per node that reads the node's network counters. */
static bool counts_network;
static bool is_multi_node;

static struct {
    bool is_enabled, file_is_shared_memory;
    int64_t baseline, peak;
    atomic_bool sampling;
} memory;

int count_nodes()
{
    MPI_Comm node_comm;
    int local_rank, node_count;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    MPI_Comm_rank(node_comm, &local_rank);
    MPI_Comm_free(&node_comm);
    node_count = local_rank == 0;
    MPI_Allreduce(MPI_IN_PLACE, &node_count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    is_multi_node = node_count > 1;
    counts_network = local_rank == 0 && is_multi_node;
    return node_count;
}

/* Sums one column of the "name: number..." lines whose names start with `prefix`, except loopback. */
static int64_t sum_proc_column(const char *path, const char *prefix, int column)
{
    FILE *file = fopen(path, "r");
    char line[KIB];
    int64_t sum = 0;

    if (!file)
        return 0;
    while (fgets(line, sizeof line, file)) {
        char *name = line + strspn(line, " "), *rest = strchr(name, ':');
        if (!rest || strncmp(name, prefix, strlen(prefix)) != 0 || strncmp(name, "lo:", 3) == 0)
            continue;
        rest++;
        for (int i = 0; i < column; i++)
            strtoll(rest, &rest, 10);
        sum += strtoll(rest, nullptr, 10);
    }
    fclose(file);
    return sum;
}

static int64_t read_syscall_count()
{
    return sum_proc_column("/proc/self/io", "sysc", 0);
}

static int64_t read_network_bytes(int column)
{
    return counts_network ? sum_proc_column("/proc/net/dev", "", column) : 0;
}

/* VmHWM is unsuitable: it includes mapped pages of the file, which belong to the page cache. */
static int64_t read_resident_bytes()
{
    int64_t shared = memory.file_is_shared_memory ? 0 : sum_proc_column("/proc/self/status", "RssShmem", 0);

    return KIB * (shared + sum_proc_column("/proc/self/status", "RssAnon", 0));
}

/* Freed heap memory would otherwise be reused without being measured, or be attributed to the wrong phase. */
static void trim_heap()
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void enable_memory_sampling(const char *directory)
{
    struct statfs status;

    memory.file_is_shared_memory = statfs(directory, &status) == 0 && status.f_type == TMPFS_MAGIC;
    trim_heap();
    memory.baseline = read_resident_bytes();
    memory.is_enabled = true;
}

/* A virtual machine may return free pages to the hypervisor, which makes their next use several times slower.
 * Touching the pages first keeps that cost out of the measurement. */
void prefault_memory(const struct bench_context *context)
{
    /* The size covers the file's page cache and the implementation's buffers. In a simulated cluster, the
     * file server runs on the same machine and caches a second copy. */
    int64_t required_bytes =
        (is_multi_node ? 2 : 1) * context->file_bytes + context->file_bytes / 8 + 64 * MIB;
    int64_t available_bytes = sysconf(_SC_AVPHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
    int64_t bytes =
        (required_bytes < available_bytes ? required_bytes : available_bytes) / context->rank_count + 1;
    char *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        abort_with_error("mmap", strerror(errno));
    madvise(pages, bytes, MADV_HUGEPAGE);
    for (int64_t offset = 0; offset < bytes; offset += 4 * KIB)
        pages[offset] = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    munmap(pages, bytes);
}

static void *sample_memory(void *unused)
{
    do {
        int64_t extra_bytes = read_resident_bytes() - memory.baseline;
        if (extra_bytes > memory.peak)
            memory.peak = extra_bytes;
        usleep(SAMPLE_INTERVAL_MICROSECONDS);
    } while (memory.sampling);
    return unused;
}

static void transfer_with_sampling(void (*transfer)(struct bench_context *), struct bench_context *context)
{
    pthread_t sampler;

    trim_heap();
    memory.peak = 0;
    memory.sampling = true;
    errno = pthread_create(&sampler, nullptr, sample_memory, nullptr);
    check_posix(errno == 0, "pthread_create");
    transfer(context);
    memory.sampling = false;
    pthread_join(sampler, nullptr);
    sample_memory(nullptr);
}

/* The time includes the final barrier. Ranks that share a core run one after another, so their individual
 * times would understate the total. */
static double time_transfer(void (*transfer)(struct bench_context *), struct bench_context *context)
{
    context->compute_seconds = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (memory.is_enabled)
        transfer_with_sampling(transfer, context);
    else
        transfer(context);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start - context->compute_seconds;
}

struct measurement measure_transfer(void (*transfer)(struct bench_context *), struct bench_context *context)
{
    int64_t deltas[COUNTER_COUNT] = {[SENT] = -read_network_bytes(NET_SENT_COLUMN),
                                     [RECEIVED] = -read_network_bytes(NET_RECEIVED_COLUMN)};
    /* Reading the counter takes system calls itself. Two consecutive readings measure that overhead. */
    int64_t calibration = read_syscall_count(), start = read_syscall_count();
    struct measurement measurement = {.seconds = time_transfer(transfer, context)};

    deltas[REQUESTS] = read_syscall_count() - start - (start - calibration);
    deltas[SENT] += read_network_bytes(NET_SENT_COLUMN);
    deltas[RECEIVED] += read_network_bytes(NET_RECEIVED_COLUMN);
    MPI_Allreduce(MPI_IN_PLACE, deltas, COUNTER_COUNT, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &measurement.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(&memory.peak, &measurement.memory, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    measurement.requests = deltas[REQUESTS];
    measurement.sent = deltas[SENT];
    measurement.received = deltas[RECEIVED];
    return measurement;
}
