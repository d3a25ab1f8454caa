/* Runs the benchmarks named on the command line: sets up, times and verifies each phase. */
#include "bench.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "This program is internal to `sluice bench`; run that command instead.\n"
                            "usage: PROGRAM -l    lists the benchmarks\n"
                            "       PROGRAM [-d DIR] [-s SCALE] [-m new|overwrite|sync|cold] [-t SECONDS]\n"
                            "               [-p (POSIX calls)] [-w (sample memory)] BENCHMARK[:write]...\n";

struct options {
    const struct benchmark *table;
    const char *directory, *mode;
    double scale;
    unsigned timeout_seconds;
    bool list, use_posix, sample_memory;
};

static bool parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){.directory = ".", .mode = "new", .scale = 1};
    for (int letter; (letter = getopt(argc, argv, "ld:s:m:t:pw")) != -1;) {
        if (letter == '?')
            return false;
        if (letter == 'd')
            options->directory = optarg;
        if (letter == 'm')
            options->mode = optarg;
        if (letter == 's')
            options->scale = strtod(optarg, nullptr);
        if (letter == 't')
            options->timeout_seconds = strtoul(optarg, nullptr, 10);
        options->list |= letter == 'l';
        options->use_posix |= letter == 'p';
        options->sample_memory |= letter == 'w';
    }
    return options->list || optind < argc;
}

static bool is_mode(const struct options *options, const char *mode)
{
    return strcmp(options->mode, mode) == 0;
}

static bool all_ranks_true(bool condition)
{
    int all = condition;

    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all;
}

static void begin_phase(const struct options *options, struct bench_context *context, bool writing)
{
    context->writing = writing;
    /* The driver enforces the timeout. The alarm only terminates the ranks if the driver is killed. */
    alarm(2 * options->timeout_seconds);
    if (context->rank == 0)
        emit_event("begin\tbenchmark=%s\tphase=%s", context->benchmark->name, writing ? "write" : "read");
}

static void end_phase(const struct bench_context *context, struct measurement measurement, bool verified)
{
    if (context->rank == 0)
        emit_event("end\tverified=%d\tbytes=%" PRId64 "\tseconds=%.9f\tbaseline=%.9f\trequests=%" PRId64
                   "\tsent=%" PRId64 "\treceived=%" PRId64 "\tmemory=%" PRId64,
                   verified, context->file_bytes, measurement.seconds, context->baseline_seconds,
                   measurement.requests, measurement.sent, measurement.received, measurement.memory);
}

static struct measurement measure_write(const struct options *options, struct bench_context *context,
                                        void (*transfer)(struct bench_context *))
{
    remove_file(context);
    if (is_mode(options, "overwrite"))
        write_zeroed_file(context);
    prefault_memory(context);
    return measure_transfer(transfer, context);
}

static bool run_write_phase(const struct options *options, struct bench_context *context)
{
    const struct benchmark *benchmark = context->benchmark;
    struct measurement measurement = measure_write(options, context, benchmark->transfer);

    if (options->use_posix) {
        struct measurement preallocated = measure_write(options, context, transfer_posix_preallocated);
        if (preallocated.seconds < measurement.seconds)
            measurement = preallocated;
    }
    bool verified =
        all_ranks_true(benchmark->verify_file ? benchmark->verify_file(context) : verify_file(context));
    end_phase(context, measurement, verified);
    return verified;
}

static void run_read_phase(const struct options *options, struct bench_context *context)
{
    const struct benchmark *benchmark = context->benchmark;

    clear_readback(context);
    if (is_mode(options, "cold")) {
        evict_file(context);
        prefault_memory(context);
    }
    struct measurement measurement = measure_transfer(benchmark->transfer, context);
    end_phase(context, measurement,
              all_ranks_true(benchmark->verify_readback ? benchmark->verify_readback(context)
                                                        : verify_readback(context)));
}

/* Replaces the access pattern with one system call per rank, keeping the file size. */
static void convert_to_posix(struct bench_context *context, const struct bench_context *defaults,
                             const struct benchmark *posix_benchmark)
{
    int64_t file_bytes = context->file_bytes;
    struct slice slice = get_slice(context);

    free_context(context);
    *context = *defaults;
    context->benchmark = posix_benchmark;
    allocate_buffers(context, slice.length, file_bytes);
    fill_source(context, 0, slice.offset, slice.length);
}

static const struct benchmark *find_benchmark(const struct benchmark *table, const char *request)
{
    size_t length = strcspn(request, ":");

    for (const struct benchmark *benchmark = table; benchmark->name; benchmark++)
        if (strlen(benchmark->name) == length && strncmp(benchmark->name, request, length) == 0)
            return benchmark;
    abort_with_error(request, "unknown benchmark");
}

static void run_benchmark(const struct options *options, const struct bench_context *defaults,
                          const char *request)
{
    const struct benchmark *benchmark = find_benchmark(options->table, request);
    const struct benchmark posix_benchmark = {.name = benchmark->name, .transfer = transfer_posix};
    struct bench_context context = *defaults;

    context.benchmark = benchmark;
    begin_phase(options, &context, true);
    benchmark->setup(&context);
    if (options->use_posix)
        convert_to_posix(&context, defaults, &posix_benchmark);
    if (options->sample_memory)
        enable_memory_sampling(options->directory);
    if (run_write_phase(options, &context) && !strchr(request, ':')) {
        begin_phase(options, &context, false);
        run_read_phase(options, &context);
    }
    free_context(&context);
    remove_file(&context);
}

/* The info keys identify the MPI-IO implementation. This open also loads the components, which the first
 * benchmark would otherwise include in its time. */
static void emit_hints(const struct bench_context *context)
{
    MPI_File file = open_file(context);
    MPI_Info info;
    int key_count;

    check_mpi(MPI_File_get_info(file, &info), "get_info");
    MPI_Info_get_nkeys(info, &key_count);
    for (int i = 0; context->rank == 0 && i < key_count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[KIB];
        int found;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, sizeof value - 1, value, &found);
        if (found)
            emit_event("hint\t%s=%s", key, value);
    }
    MPI_Info_free(&info);
    close_file(context, file);
    remove_file(context);
}

static void emit_startup_events(const struct bench_context *context)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, node_count = count_nodes();

    MPI_Get_library_version(library, &length);
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    if (context->rank == 0)
        emit_event("job\tranks=%d\tnodes=%d\tlibrary=%s", context->rank_count, node_count, library);
    emit_hints(context);
    if (context->rank == 0)
        emit_event("ready");
}

static void run_benchmarks(const struct options *options, char **requests)
{
    char path[PATH_MAX];
    struct bench_context defaults = {.path = path,
                                     .scale = options->scale,
                                     .writing = true,
                                     .sync = is_mode(options, "sync"),
                                     .datarep = "native",
                                     .etype = MPI_BYTE,
                                     .filetype = MPI_BYTE,
                                     .memtype = MPI_BYTE};

    /* LAMMPS selects MPI-IO by the suffix. */
    if (snprintf(path, sizeof path, "%s/data.mpiio", options->directory) >= (int)sizeof path)
        abort_with_error(options->directory, "the path exceeds PATH_MAX");
    MPI_Comm_rank(MPI_COMM_WORLD, &defaults.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &defaults.rank_count);
    emit_startup_events(&defaults);
    for (; *requests; requests++)
        run_benchmark(options, &defaults, *requests);
    if (defaults.rank == 0)
        emit_event("done");
}

int bench_main(int argc, char **argv, const struct benchmark *table)
{
    struct options options;
    int was_initialized, provided;

    if (!parse_options(argc, argv, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    options.table = table;
    if (options.list) {
        for (const struct benchmark *benchmark = table; benchmark->name; benchmark++)
            emit_event("benchmark\tname=%s\tgroup=%s\tdescription=%s", benchmark->name, benchmark->group,
                       benchmark->description);
        return 0;
    }
    char **requests = argv + optind;
    alarm(2 * options.timeout_seconds);
    MPI_Initialized(&was_initialized);
    if (!was_initialized)
        MPI_Init_thread(nullptr, nullptr, options.sample_memory ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE,
                        &provided);
    run_benchmarks(&options, requests);
    if (!was_initialized)
        MPI_Finalize();
    return 0;
}
