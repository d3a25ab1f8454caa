/* The benchmarks with buffers in GPU memory. The program loads the CUDA driver itself, and lists nothing on a
 * node without a GPU. */
#include "bench.h"
#include "mca/gpu/cuda/driver_functions.h"
#include "mca/gpu/cuda/driver_types.h"

#include <dlfcn.h>
#include <string.h>

static struct {
    CUDA_COMPONENT_FUNCTIONS(CUDA_DECLARE_POINTER)
    CUDA_PROGRAM_FUNCTIONS(CUDA_DECLARE_POINTER)
} driver;

static int device_count;
/* Those of the latest benchmark. */
static CUdeviceptr gpu_source, gpu_readback;
static void *pinned_buffer;

static void check_cuda(CUresult result, const char *function_name)
{
    const char *name = nullptr;
    if (result == CUDA_SUCCESS)
        return;
    driver.cuGetErrorName(result, &name);
    abort_with_error(function_name, name ? name : "unknown CUDA error");
}

#define CALL(symbol, ...) check_cuda(driver.symbol(__VA_ARGS__), #symbol)

static bool load_driver()
{
    void *handle = dlopen("libcuda.so.1", RTLD_NOW);
    bool is_complete = handle;
#define BIND(symbol, ...) is_complete = is_complete && (driver.symbol = dlsym(handle, #symbol));
    CUDA_COMPONENT_FUNCTIONS(BIND)
    CUDA_PROGRAM_FUNCTIONS(BIND)
    return is_complete && driver.cuInit(0) == CUDA_SUCCESS &&
           driver.cuDeviceGetCount(&device_count) == CUDA_SUCCESS && device_count > 0;
}

static void copy_and_wait(CUdeviceptr destination, CUdeviceptr source, int64_t bytes)
{
    CALL(cuMemcpyAsync, destination, source, bytes, CU_STREAM_LEGACY);
    CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
}

static void select_device(int rank)
{
    CUdevice device;
    CUcontext gpu_context;
    if (device_count == 0)
        abort_with_error("cuInit", "this node has no CUDA driver, or no GPU");
    CALL(cuDeviceGet, &device, rank % device_count);
    CALL(cuDevicePrimaryCtxRetain, &gpu_context, device);
    CALL(cuCtxPushCurrent_v2, gpu_context);
}

static void upload_buffers(const struct bench_context *context)
{
    if (gpu_source) {
        CALL(cuMemFree_v2, gpu_source);
        CALL(cuMemFree_v2, gpu_readback);
    } else {
        select_device(context->rank);
    }
    CALL(cuMemAlloc_v2, &gpu_source, context->memory_bytes);
    CALL(cuMemAlloc_v2, &gpu_readback, context->memory_bytes);
    copy_and_wait(gpu_source, (CUdeviceptr)context->source, context->memory_bytes);
    copy_and_wait(gpu_readback, (CUdeviceptr)context->readback, context->memory_bytes);
}

static void setup_contiguous_on_gpu(struct bench_context *context)
{
    setup_contiguous(context);
    upload_buffers(context);
}

static void setup_ghost_cells_on_gpu(struct bench_context *context)
{
    setup_ghost_cells(context);
    upload_buffers(context);
}

static void setup_pinned_buffer(struct bench_context *context)
{
    setup_contiguous_on_gpu(context);
    if (pinned_buffer)
        CALL(cuMemFreeHost, pinned_buffer);
    CALL(cuMemAllocHost_v2, &pinned_buffer, context->memory_bytes);
}

static void transfer_buffer(const struct bench_context *context, char *buffer)
{
    struct bench_context copy = *context;
    copy.source = copy.readback = buffer;
    transfer_collective(&copy);
}

static void transfer_gpu_buffer(struct bench_context *context)
{
    transfer_buffer(context, (char *)(context->writing ? gpu_source : gpu_readback)); // NOLINT(*-int-to-ptr)
}

/* What a program must do if MPI-IO takes only host memory. The allocation of `buffer` is not timed. */
static void transfer_through_host(const struct bench_context *context, char *buffer)
{
    if (context->writing)
        copy_and_wait((CUdeviceptr)buffer, gpu_source, context->memory_bytes);
    transfer_buffer(context, buffer);
    if (!context->writing)
        copy_and_wait(gpu_readback, (CUdeviceptr)buffer, context->memory_bytes);
}

static void transfer_through_pageable_buffer(struct bench_context *context)
{
    transfer_through_host(context, context->readback);
}

static void transfer_through_pinned_buffer(struct bench_context *context)
{
    transfer_through_host(context, pinned_buffer);
}

/* The pinned buffer would otherwise still hold the data in the read phase. */
static bool verify_file_and_clear_pinned_buffer(struct bench_context *context)
{
    memset(pinned_buffer, 0, context->memory_bytes);
    return verify_file(context);
}

static bool verify_gpu_readback(struct bench_context *context)
{
    copy_and_wait((CUdeviceptr)context->readback, gpu_readback, context->memory_bytes);
    return verify_readback(context);
}

/* clang-format off */
const struct benchmark benchmarks[] = {
    {"gpu-contiguous", "gpu", "one block for each rank, in GPU memory",
     setup_contiguous_on_gpu, transfer_gpu_buffer, .base_amount = 256 * MIB,
     .verify_readback = verify_gpu_readback},
    {"gpu-host", "gpu", "the same in host memory, for comparison",
     setup_contiguous, transfer_collective, .base_amount = 256 * MIB},
    {"gpu-copy", "gpu", "the same in GPU memory, which the program copies through a host buffer",
     setup_contiguous_on_gpu, transfer_through_pageable_buffer, .base_amount = 256 * MIB,
     .verify_readback = verify_gpu_readback},
    {"gpu-copy-pinned", "gpu", "the same through a pinned host buffer",
     setup_pinned_buffer, transfer_through_pinned_buffer, .base_amount = 256 * MIB,
     .verify_file = verify_file_and_clear_pinned_buffer, .verify_readback = verify_gpu_readback},
    {"gpu-ghost", "gpu", "a 3-D array with ghost cells in GPU memory, in rows of 256 B",
     setup_ghost_cells_on_gpu, transfer_gpu_buffer, .base_amount = 48 * MIB, .segment_bytes = 256,
     .verify_readback = verify_gpu_readback},
    {nullptr},
};
/* clang-format on */

int main(int argc, char **argv)
{
    bool is_listing = argc == 2 && strcmp(argv[1], "-l") == 0;
    return !load_driver() && is_listing ? 0 : bench_main(argc, argv, benchmarks);
}
