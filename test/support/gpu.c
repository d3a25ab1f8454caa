#include "test/support/gpu.h"
#include "mca/gpu/cuda/driver_functions.h"
#include "mca/gpu/cuda/driver_types.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

enum { MAX_DEVICES = 2, MAX_SPAN_BYTES = 64 * MIB };
static const char soname[] = "libcuda.so.1";

static struct driver {
    CUDA_COMPONENT_FUNCTIONS(CUDA_DECLARE_POINTER)
    CUDA_PROGRAM_FUNCTIONS(CUDA_DECLARE_POINTER)
    struct cuda_double *test_double;
    CUcontext contexts[MAX_DEVICES];
    int device_count;
} driver;

#define CALL(symbol, ...) REQUIRE(driver.symbol(__VA_ARGS__) == CUDA_SUCCESS)

/* If the MPI library has loaded a real driver, Sluice uses that one, and so must the tests. */
unsigned detect_gpu_features()
{
    if (test_config.gpu_library && dlopen(soname, RTLD_LAZY | RTLD_NOLOAD))
        test_config.gpu_library = soname;
    return !test_config.gpu_library                       ? 0
           : strcmp(test_config.gpu_library, soname) == 0 ? GPU
                                                          : GPU | GPU_DOUBLE;
}

static void load_driver()
{
    void *handle = dlopen(test_config.gpu_library, RTLD_NOW);
    REQUIRE(handle);
#define BIND(symbol, ...) REQUIRE((driver.symbol = dlsym(handle, #symbol)));
    CUDA_COMPONENT_FUNCTIONS(BIND)
    CUDA_PROGRAM_FUNCTIONS(BIND)
    driver.test_double = dlsym(handle, "cuda_double");
    CALL(cuInit, 0);
    CALL(cuDeviceGetCount, &driver.device_count);
    driver.device_count = driver.device_count < MAX_DEVICES ? driver.device_count : MAX_DEVICES;
    for (int device = 0; device < driver.device_count; device++)
        CALL(cuDevicePrimaryCtxRetain, &driver.contexts[device], device);
}

static void ensure_driver()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
}

struct cuda_double *get_cuda_double()
{
    ensure_driver();
    REQUIRE(driver.test_double);
    return driver.test_double;
}

bool has_current_context()
{
    CUcontext context;
    CALL(cuCtxGetCurrent, &context);
    return context;
}

static void copy_on_default_stream(struct gpu_buffer buffer, void *to, const void *from, bool should_wait)
{
    CALL(cuCtxPushCurrent_v2, driver.contexts[buffer.device]);
    CALL(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, buffer.size, CU_STREAM_LEGACY);
    if (should_wait)
        CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
    CALL(cuCtxPopCurrent_v2, &(CUcontext){});
}

struct gpu_buffer create_gpu_buffer(enum memory_kind kind, int device, const void *contents, size_t size)
{
    ensure_driver();
    struct gpu_buffer buffer = {nullptr, size, kind, device % driver.device_count};
    CUdeviceptr address = 0;
    CALL(cuCtxPushCurrent_v2, driver.contexts[buffer.device]);
    if (kind == DEVICE_MEMORY)
        CALL(cuMemAlloc_v2, &address, size);
    else if (kind == MANAGED_MEMORY)
        CALL(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL);
    else if (kind == STREAM_ORDERED_MEMORY)
        CALL(cuMemAllocAsync, &address, size, CU_STREAM_LEGACY);
    else
        CALL(cuMemAllocHost_v2, (void **)&buffer.bytes, size);
    CALL(cuCtxPopCurrent_v2, &(CUcontext){});
    buffer.bytes = address ? (uint8_t *)address : buffer.bytes; // NOLINT(performance-no-int-to-ptr)
    REQUIRE(buffer.bytes);
    copy_on_default_stream(buffer, buffer.bytes, contents, true);
    return buffer;
}

void start_upload(struct gpu_buffer buffer, const void *contents)
{
    copy_on_default_stream(buffer, buffer.bytes, contents, false);
}

void download_gpu_buffer(struct gpu_buffer buffer, void *contents)
{
    copy_on_default_stream(buffer, contents, buffer.bytes, true);
}

void free_gpu_buffer(struct gpu_buffer buffer)
{
    CALL(cuCtxPushCurrent_v2, driver.contexts[buffer.device]);
    if (buffer.kind == PINNED_MEMORY)
        CALL(cuMemFreeHost, buffer.bytes);
    else
        CALL(cuMemFree_v2, (CUdeviceptr)buffer.bytes);
    CALL(cuCtxPopCurrent_v2, &(CUcontext){});
}

void reset_gpus()
{
    ensure_driver();
    for (int device = 0; device < driver.device_count; device++) {
        CALL(cuDevicePrimaryCtxReset_v2, device);
        CALL(cuDevicePrimaryCtxRelease_v2, device);
        CALL(cuDevicePrimaryCtxRetain, &driver.contexts[device], device);
    }
}

/* The sequence of kinds depends on the rank, so collective calls mix host and GPU buffers too. */
int run_access_on_gpu(struct access *access)
{
    static const enum memory_kind kinds[] = {DEVICE_MEMORY, MANAGED_MEMORY, DEVICE_MEMORY,
                                             PINNED_MEMORY, DEVICE_MEMORY,  STREAM_ORDERED_MEMORY,
                                             DEVICE_MEMORY};
    static atomic_int access_count;
    MPI_Count lower_bound, extent, start = 0, size = 0;
    if (access->buffer != MPI_BOTTOM && access->count > 0 && access->type != MPI_DATATYPE_NULL) {
        MPI_Type_get_extent_x(access->type, &lower_bound, &extent);
        MPI_Type_get_true_extent_x(access->type, &start, &size);
        start += extent < 0 ? (access->count - 1) * extent : 0;
        size += size > 0 ? (access->count - 1) * llabs(extent) : 0;
    }
    if (size <= 0 || size > MAX_SPAN_BYTES)
        return run_access(access);
    int index = access_count++ + rank;
    uint8_t *contents = (uint8_t *)access->buffer + start;
    struct gpu_buffer buffer = create_gpu_buffer(kinds[index % ARRAY_LENGTH(kinds)], index, contents, size);
    access->buffer = buffer.bytes - start;
    int code = run_access(access);
    if (access->direction == READ)
        download_gpu_buffer(buffer, contents);
    free_gpu_buffer(buffer);
    return code;
}
