/* Measures how much of a large nonblocking write overlaps with computation. */
#include "bench.h"

#include <time.h>

/* Computation is measured in thread CPU time, so that I/O which preempts it does not count as overlapped. */
static double get_thread_cpu_seconds()
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double spin_for(double seconds)
{
    double start = get_thread_cpu_seconds(), elapsed = 0;

    while (elapsed < seconds)
        elapsed = get_thread_cpu_seconds() - start;
    return elapsed;
}

/* Computes for longer than baseline_seconds, so that the entire write can overlap. */
void write_while_computing(struct bench_context *context)
{
    MPI_File file = open_file(context);
    MPI_Request request;

    check_mpi(
        MPI_File_iwrite_at(file, context->disp, context->source, context->count, context->memtype, &request),
        "iwrite_at");
    context->compute_seconds = spin_for(1.5 * context->baseline_seconds);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): file requests are not modeled. */
    check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), "wait");
    close_file(context, file);
}

/* The first write of a process includes page faults and thread creation, so the baseline is the second. */
void measure_baseline(struct bench_context *context)
{
    double seconds = 0;

    setup_contiguous(context);
    for (int i = 0; i < 2; i++) {
        remove_file(context);
        seconds = measure_transfer(write_while_computing, context).seconds;
    }
    context->baseline_seconds = seconds;
}
