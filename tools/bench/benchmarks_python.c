/* Benchmarks of Python clients. Python loads the harness as a shared object, which calls Python back for the
 * I/O. */
#include "bench.h"

#include <stddef.h>

/* Request in workloads/harness.py has the same layout. */
struct python_request {
    const char *benchmark, *path;
    char *source, *readback;
    int64_t memory_bytes;
    int amount, segment_bytes;
    bool writing, sync;
};

/* Calls a method of the benchmark's workload. Returns its result; an exception aborts the job. */
typedef int64_t python_callback_fn(const char *method, const struct python_request *request);

__attribute__((visibility("default"))) int sluice_bench_python(int argc, char **argv,
                                                               python_callback_fn *callback);

static python_callback_fn *python_callback;

int sluice_bench_python(int argc, char **argv, python_callback_fn *callback)
{
    python_callback = callback;
    return bench_main(argc, argv, benchmarks);
}

static int64_t call_python(const struct bench_context *context, const char *method)
{
    const struct python_request request = {.benchmark = context->benchmark->name,
                                           .path = context->path,
                                           .source = context->source,
                                           .readback = context->readback,
                                           .memory_bytes = context->memory_bytes,
                                           .amount = get_scaled_count(context, 1),
                                           .segment_bytes = context->benchmark->segment_bytes,
                                           .writing = context->writing,
                                           .sync = context->sync};

    return python_callback(method, &request);
}

static void transfer_in_python(struct bench_context *context)
{
    call_python(context, "transfer");
}

/* An HDF5 file with one contiguous dataset ends with its data. */
static bool verify_file_tail(struct bench_context *context)
{
    int64_t file_size = get_file_size(context);

    if (file_size < context->file_bytes)
        return false;
    context->header_bytes = file_size - context->file_bytes;
    return verify_file(context);
}

/* PETSc and LAMMPS hold their own data, so their workloads also create and verify it. */
static void setup_in_python(struct bench_context *context)
{
    allocate_buffers(context, 0, call_python(context, "count_file_bytes"));
}

static bool verify_file_in_python(struct bench_context *context)
{
    return call_python(context, "verify_file");
}

static bool verify_readback_in_python(struct bench_context *context)
{
    return call_python(context, "verify_readback");
}

#define WITH_OWN_DATA                                                          \
    setup_in_python, transfer_in_python, .verify_file = verify_file_in_python, \
        .verify_readback = verify_readback_in_python

/* clang-format off */
const struct benchmark benchmarks[] = {
    {"mpi4py-array", "mpi4py", "a 2-D array partitioned into columns of 2 KiB, collectively",
     setup_subarray, transfer_in_python, .base_amount = 48 * MIB, .segment_bytes = 2 * KIB},
    {"mpi4py-small", "mpi4py", "20,000 independent calls of 256 B",
     setup_fixed_segments, transfer_in_python, .base_amount = 20000, .segment_bytes = 256},
    {"h5py-rows", "h5py", "an assignment to the rank's row of a dataset",
     setup_contiguous, transfer_in_python, .base_amount = 32 * MIB, .verify_file = verify_file_tail},
    {"h5py-columns", "h5py", "an assignment to a band of 64 columns of a dataset with 20,000 rows",
     setup_fixed_segments, transfer_in_python, .base_amount = 20000, .segment_bytes = 64 * WORD_BYTES,
     .verify_file = verify_file_tail},
    {"h5py-collective", "h5py", "an assignment to a band of 256 columns, in `with dataset.collective`",
     setup_subarray, transfer_in_python, .base_amount = 32 * MIB, .segment_bytes = 256 * WORD_BYTES,
     .verify_file = verify_file_tail},
    {"petsc-binary", "petsc", "VecView and VecLoad of a cubic DMDA, through the binary viewer with MPI-IO",
     WITH_OWN_DATA, .base_amount = 32 * MIB},
    {"petsc-hdf5", "petsc", "the same through the HDF5 viewer",
     WITH_OWN_DATA, .base_amount = 32 * MIB},
    {"petsc-matrix", "petsc", "MatView and MatLoad of a band matrix with 250,000 rows, with MPI-IO",
     WITH_OWN_DATA, .base_amount = 250000},
    {"lammps-restart", "lammps", "write_restart and read_restart of 250,000 atoms, with MPI-IO",
     WITH_OWN_DATA, .base_amount = 250000},
    {"lammps-dump", "lammps", "a text dump of 100,000 atoms, in style atom/mpiio",
     WITH_OWN_DATA, .base_amount = 100000},
    {nullptr},
};
/* clang-format on */
