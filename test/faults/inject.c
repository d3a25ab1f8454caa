/*
 * Injects a failure into each call that Sluice makes in a scenario, one call per run. In every run, a rank
 * that gets no error must have its data in the file or in its buffer, no rank may hang, and nothing may leak.
 */
#include "test/faults/shim.h"
#include "test/support/gpu.h"
#include "test/support/test.h"

#include <dlfcn.h>
#include <errno.h>

struct scenario {
    const struct access_routine *routine;
    int block, block_count;
    int call_count; /* repetitions of the same access */
    const char *datarep;
    bool atomic, resize;
};

static const struct scenario scenarios[] = {
    {&basic_routines[0], 24, 4, 1, "native", .resize = true},
    {&basic_routines[0], 64, 2, 400, "native", .atomic = false},
    {&basic_routines[1], 32, 8 * KIB, 1, "native", .atomic = false},
    {&basic_routines[1], 40, 10, 1, "external32", .atomic = true},
    {&basic_routines[2], 600 * KIB, 2, 1, "native", .atomic = false},
    {&basic_routines[3], 64 * KIB, 3, 1, "native", .atomic = false},
    {&shared_routines[2], 100, 1, 1, "native", .atomic = false},
    {&shared_routines[0], 100, 1, 1, "native", .atomic = false},
};

/* The results that one rank's calls returned. */
struct outcome {
    bool transferred, any_error;
};

/* This is static because test allocations are freed, with the datatypes, before leaks are counted. */
static uint8_t buffer[2 * MIB];

static const struct fault_shim *get_shim()
{
    const struct fault_shim *interface = dlsym(RTLD_DEFAULT, "fault_shim");
    REQUIRE(interface);
    return interface;
}

static int get_bytes_per_rank(const struct scenario *scenario)
{
    return scenario->block * scenario->block_count;
}

/* Shared-pointer accesses cover the whole file; the others leave holes. */
static struct strided_view get_rank_view(const struct scenario *scenario, int owner_rank)
{
    return make_interleaved_view(owner_rank, scenario->block,
                                 scenario->routine->positioning == SHARED ? 0 : 8);
}

static size_t get_image_size(const struct scenario *scenario)
{
    return (size_t)scenario->block_count * get_rank_view(scenario, 0).stride;
}

/* The order of write_shared calls is undefined, so all ranks write the same data in that scenario. */
static uint8_t *make_rank_data(const struct scenario *scenario, int owner_rank)
{
    return make_pattern(get_bytes_per_rank(scenario), scenario->routine == shared_routines ? 0 : owner_rank);
}

static bool record_result(struct outcome *outcome, int code)
{
    outcome->any_error |= code != MPI_SUCCESS;
    return code == MPI_SUCCESS;
}

static bool record_collective_result(struct outcome *outcome, int code)
{
    bool is_same = is_same_on_all_ranks(get_error_class(code));
    CHECK(is_same, "a collective call returned class %d on this rank and a different class on another",
          get_error_class(code));
    return record_result(outcome, code) && is_same;
}

static bool prepare_file(const struct scenario *scenario, MPI_File file, struct outcome *outcome)
{
    struct strided_view view = get_rank_view(scenario, rank);
    MPI_Offset size = (MPI_Offset)get_image_size(scenario);
    bool shared = scenario->routine->positioning == SHARED;
    MPI_Datatype filetype =
        shared ? MPI_BYTE : make_resized(make_contiguous(view.block, MPI_BYTE), view.stride);
    int code = MPI_File_set_view(file, shared ? 0 : view.start, MPI_BYTE, filetype, scenario->datarep,
                                 MPI_INFO_NULL);
    return record_collective_result(outcome, code) &&
           (!scenario->atomic || record_collective_result(outcome, MPI_File_set_atomicity(file, true))) &&
           (!scenario->resize || (record_collective_result(outcome, MPI_File_set_size(file, size)) &&
                                  record_collective_result(outcome, MPI_File_preallocate(file, size))));
}

static bool run_transfers(const struct scenario *scenario, enum direction direction, MPI_File file,
                          struct outcome *outcome)
{
    MPI_Datatype type = make_vector(1, get_bytes_per_rank(scenario), 1, MPI_BYTE);
    bool all_succeeded = true;
    for (int i = 0; i < scenario->call_count; i++) {
        MPI_Count byte_count;
        int code = try_transfer(scenario->routine, direction, file, 0, buffer, 1, type, &byte_count);
        CHECK(code != MPI_SUCCESS || byte_count == get_bytes_per_rank(scenario),
              "the call succeeded but transferred only %lld bytes", (long long)byte_count);
        all_succeeded &= record_result(outcome, code);
    }
    return all_succeeded;
}

/* Uses a new communicator, so that the lazy creation of the communicator context is also tested. */
static struct outcome run_scenario(const struct scenario *scenario, enum direction direction)
{
    struct outcome outcome = {};
    MPI_Comm comm;
    MPI_File file;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    if (record_collective_result(&outcome,
                                 MPI_File_open(comm, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &file))) {
        outcome.transferred =
            prepare_file(scenario, file, &outcome) && run_transfers(scenario, direction, file, &outcome);
        if (scenario->resize)
            record_result(&outcome, MPI_File_sync(file));
        /* Only write-behind and the logs of sharedfp individual may defer an error until close. */
        if (!record_result(&outcome, try_close(&file)) &&
            (test_config.features & WRITE_BEHIND || !(test_config.features & SHARED_COUNTER)))
            outcome.transferred = false;
    }
    MPI_Comm_free(&comm);
    free_test_allocations();
    return outcome;
}

/*
 * If `transferred` is true, the rank's bytes must be new; otherwise, each may be old or new. Holes must be
 * unchanged.
 */
static void check_written(const struct scenario *scenario, bool transferred)
{
    size_t size;
    struct strided_view view = get_rank_view(scenario, rank);
    const uint8_t *contents = read_posix_file("data", &size), *data = make_rank_data(scenario, rank);
    CHECK_EQ(size, get_image_size(scenario));
    if (scenario->routine == shared_routines)
        transferred = sum_over_ranks(!transferred) == 0;
    for (int block = 0; size == get_image_size(scenario) && block < scenario->block_count;
         block++, data += scenario->block) {
        const uint8_t *actual_block = contents + get_file_offset(view, (size_t)block * scenario->block);
        for (int i = scenario->block; i < view.stride / rank_count; i++)
            CHECK(actual_block[i] == UNTOUCHED, "the hole after block %d was overwritten", block);
        if (transferred)
            CHECK_BYTES(actual_block, data, scenario->block);
        for (int i = 0; !transferred && scenario->routine->positioning != SHARED && i < scenario->block; i++)
            CHECK(actual_block[i] == data[i] || actual_block[i] == UNTOUCHED,
                  "block %d contains bytes that are neither old nor new", block);
    }
}

static void write_initial_file(const struct scenario *scenario, enum direction direction)
{
    uint8_t *image = make_filled(get_image_size(scenario), UNTOUCHED);
    for (int owner_rank = 0; direction == READ && owner_rank < rank_count; owner_rank++)
        scatter_to_view(get_rank_view(scenario, owner_rank), image, make_rank_data(scenario, owner_rank),
                        get_bytes_per_rank(scenario));
    wait_for_all_ranks();
    write_posix_file("data", image, get_image_size(scenario));
}

/* Returns whether the fault was injected on any rank. */
static bool run_with_fault(const struct scenario *scenario, enum direction direction, struct fault fault,
                           bool is_recoverable)
{
    write_initial_file(scenario, direction);
    memcpy(buffer,
           direction == WRITE ? make_rank_data(scenario, rank) : test_alloc(get_bytes_per_rank(scenario)),
           get_bytes_per_rank(scenario));
    int descriptor_count = count_open_descriptors();

    get_shim()->start(fault);
    struct outcome outcome = run_scenario(scenario, direction);
    struct fault_report report = get_shim()->stop();

    bool was_injected = sum_over_ranks(report.call != nullptr) > 0;
    set_context("%s, %s", format_string("%s", get_context()), report.call ? report.call : "not on this rank");
    CHECK(!outcome.any_error || (was_injected && !is_recoverable),
          "a call failed although no unrecoverable fault was injected");
    CHECK_EQ(count_open_descriptors(), descriptor_count);
    CHECK_EQ(report.leak_count, 0);
    /* Logs that could not be merged are kept for `sluice recover`. */
    if (test_config.features & SHARED_COUNTER)
        CHECK_EQ(count_directory_entries("."), 1);
    if (direction == WRITE)
        check_written(scenario, outcome.transferred);
    else if (outcome.transferred)
        CHECK_BYTES(buffer, make_rank_data(scenario, rank), get_bytes_per_rank(scenario));
    return was_injected;
}

/* Runs without a fault, so that Sluice's process-lifetime allocations are not counted as leaks. */
static void warm_up(const struct scenario *scenario, enum direction direction)
{
    /* A fault can change the route to two-phase I/O, whose map and buffers outlive the file. */
    MPI_File file = open_with_hints("data", "romio_cb_write=enable");
    set_strided_view(file, make_interleaved_view(rank, KIB, KIB));
    transfer_data(find_routine("write_all"), WRITE, file, 0, buffer, MIB, MPI_BYTE);
    close_file(&file);
    write_initial_file(scenario, direction);
    CHECK(!run_scenario(scenario, direction).any_error, "%s fails without a fault", scenario->routine->name);
}

/*
 * Fails each of the first 48 calls, then calls at growing intervals. `target_rank` is a rank, or rank_count
 * for all ranks. Returns the number of runs with an injected fault.
 */
static int sweep_calls(const struct scenario *scenario, enum direction direction, struct fault fault,
                       int target_rank)
{
    bool is_recoverable = fault.error == EINTR || fault.error == SHORT_TRANSFER;
    int injection_count = 0;
    if (target_rank != rank && target_rank != rank_count)
        fault.kinds = 0;
    for (fault.nth = 1; sum_over_ranks(get_failure_count()) == 0;
         fault.nth += 1 + fault.nth / 48 * fault.nth, injection_count++) {
        set_context("scenario %d, direction %d, target rank %d, call %ld", (int)(scenario - scenarios),
                    direction, target_rank, fault.nth);
        if (!run_with_fault(scenario, direction, fault, is_recoverable))
            break;
    }
    return injection_count;
}

static void sweep_scenarios(unsigned kinds, int error, bool persistent)
{
    int injection_count = 0, iteration = 0;
    EACH (scenario, scenarios)
        for (int direction = READ; direction <= WRITE; direction++) {
            if (direction == READ && scenario->routine == shared_routines &&
                !(test_config.features & SHARED_COUNTER))
                continue;
            struct fault fault = {kinds, error, 0, persistent};
            warm_up(scenario, direction);
            injection_count += sweep_calls(scenario, direction, fault, rank_count);
            injection_count +=
                sweep_calls(scenario, direction, fault, iteration++ / 2 % 2 ? 0 : rank_count - 1);
            restart_timeout();
        }
    CHECK(injection_count > 0 || get_failure_count() > 0,
          "no fault was injected: the shim does not intercept Sluice's calls");
}

TEST(io_errors, NO_REQUIREMENTS)
{
    sweep_scenarios(OPENS | CLOSES | READS | WRITES | RESIZES | SYNCS | QUERIES | LOCKS | MAPPINGS, EIO,
                    false);
}

TEST(persistent_enospc, NO_REQUIREMENTS)
{
    sweep_scenarios(WRITES | RESIZES | SYNCS, ENOSPC, true);
}

TEST(transient_edquot, NO_REQUIREMENTS)
{
    sweep_scenarios(WRITES | RESIZES | SYNCS | CLOSES, EDQUOT, false);
}

TEST(interrupted_system_calls, NO_REQUIREMENTS)
{
    sweep_scenarios(READS | WRITES | RESIZES | SYNCS | LOCKS, EINTR, false);
}

TEST(one_short_transfer, NO_REQUIREMENTS)
{
    sweep_scenarios(READS | WRITES, SHORT_TRANSFER, false);
}

TEST(persistent_enolck, NO_REQUIREMENTS)
{
    sweep_scenarios(LOCKS, ENOLCK, true);
}

TEST(one_allocation_fails, NO_REQUIREMENTS)
{
    sweep_scenarios(MEMORY | MAPPINGS, ENOMEM, false);
}

TEST(persistent_enomem, NO_REQUIREMENTS)
{
    sweep_scenarios(MEMORY | MAPPINGS, ENOMEM, true);
}

TEST(gpu_driver_errors, GPU_DOUBLE)
{
    get_cuda_double()->should_fail = get_shim()->should_fail_gpu_call;
    sweep_scenarios(GPU_CALLS, EIO, false);
    CHECK_EQ(get_cuda_double()->handle_count, 0);
}

/* NFS may defer a write error until fsync or close. */
TEST(deferred_errors_are_reported, NO_REQUIREMENTS)
{
    static const int errors[][2] = {{ENOSPC, MPI_ERR_NO_SPACE}, {EDQUOT, MPI_ERR_QUOTA}, {EIO, MPI_ERR_IO}};
    EACH (error, errors) {
        bool is_target = rank == (error - errors) % rank_count;
        MPI_File file = open_file("data", CREATE);
        transfer_data(access_routines, WRITE, file, rank, "x", 1, MPI_CHAR);
        get_shim()->start((struct fault){is_target ? SYNCS : 0, (*error)[0], 1, true});
        CHECK_CLASS(MPI_File_sync(file), (*error)[1]);
        get_shim()->stop();

        get_shim()->start((struct fault){is_target ? CLOSES : 0, (*error)[0], 1, true});
        int code = try_close(&file);
        get_shim()->stop();
        if (is_target || code != MPI_SUCCESS)
            CHECK_CLASS(code, (*error)[1]);
    }
}

/* Sluice aggregates a large write over uncached data. If that fails, it must fall back to independent I/O. */
static void check_write_fallback(struct fault fault, const struct access_routine *routine,
                                 const char *datarep)
{
    enum { BLOCK_SIZE = 2000, SIZE = 2000 * BLOCK_SIZE };
    size_t file_size = (size_t)SIZE * rank_count;
    uint8_t *image = make_pattern(file_size, 1);
    MPI_Comm comm;
    set_context("%s, %s, calls %#x", routine->name, datarep, fault.kinds);
    write_posix_file("data", test_alloc(file_size), file_size);
    evict_page_cache("data");
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    MPI_File file = open_on_comm_with_hints(comm, "data", MPI_MODE_RDWR, "cb_buffer_size=1048576");
    REQUIRE_OK(MPI_File_set_view(
        file, (MPI_Offset)rank * BLOCK_SIZE, MPI_BYTE,
        make_resized(make_contiguous(BLOCK_SIZE, MPI_BYTE), (MPI_Aint)BLOCK_SIZE * rank_count), datarep,
        MPI_INFO_NULL));
    uint8_t *write_data = gather_from_view(make_interleaved_view(rank, BLOCK_SIZE, 0), image, SIZE);
    get_shim()->start(fault);
    CHECK_EQ(transfer_data(routine, WRITE, file, 0, write_data, SIZE, MPI_BYTE), SIZE);
    CHECK(sum_over_ranks(get_shim()->stop().call != nullptr) > 0, "no fault was injected");
    close_file(&file);
    MPI_Comm_free(&comm);
    CHECK_FILE("data", image, file_size);
    free_test_allocations();
}

TEST(failed_optional_aggregation_falls_back_to_independent_io, MULTIPLE_RANKS | SINGLE_NODE | DEFAULT_DISK)
{
    /* The second fault is injected on one rank, after the others have counted some extents as written. */
    const struct fault faults[] = {{MAPPINGS, ENOMEM, 1, true}, {rank == 0 ? WRITES : 0, EIO, 4, false}};
    EACH (fault, faults) {
        check_write_fallback(*fault, find_routine("write_at_all"), "native");
        check_write_fallback(*fault, find_routine("write_at_all"), "external32");
        check_write_fallback(*fault, find_routine("write_all_begin"), "native");
    }
}
