/* gpu cuda: NVIDIA's driver API, from CUDA 11. It keeps no handle between queues, because the program may
 * destroy a context, or reset a device, between two MPI calls. */
#include "mca/gpu/cuda/driver_functions.h"
#include "mca/gpu/cuda/driver_types.h"
#include "mca/gpu/gpu.h"

#include <dlfcn.h>
#include <stdio.h>

static struct {
    CUDA_COMPONENT_FUNCTIONS(CUDA_DECLARE_POINTER)
} driver;

static const char *describe_result(const char *function_name, CUresult result)
{
    static thread_local char message[256];
    const char *name = nullptr, *description = nullptr;
    if (result == CUDA_SUCCESS)
        return nullptr;
    driver.cuGetErrorName(result, &name);
    driver.cuGetErrorString(result, &description);
    snprintf(message, sizeof message, "%s failed with %s (%d): %s", function_name, name ? name : "an error",
             result, description ? description : "the driver has no description of it");
    return message;
}

#define CALL(symbol, ...) describe_result(#symbol, driver.symbol(__VA_ARGS__))
#define TRY(call)                    \
    do {                             \
        const char *error_ = (call); \
        if (error_)                  \
            return error_;           \
    } while (0)

/* Evaluates `call` with `context` current. With `is_cleanup`, it does so even if the push fails. In the
 * relaxed mode, the call does not invalidate a graph that another thread is capturing. */
#define RUN_IN_CONTEXT(context, is_cleanup, call)                              \
    __extension__({                                                            \
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;             \
        const char *push_error = CALL(cuCtxPushCurrent_v2, context);           \
        driver.cuThreadExchangeStreamCaptureMode(&mode);                       \
        const char *error = push_error && !(is_cleanup) ? push_error : (call); \
        driver.cuThreadExchangeStreamCaptureMode(&mode);                       \
        if (!push_error)                                                       \
            driver.cuCtxPopCurrent_v2(&(CUcontext){});                         \
        error;                                                                 \
    })
#define IN_CONTEXT(context, call) RUN_IN_CONTEXT(context, false, call)

static const char *bind_library(void *handle)
{
#define BIND(symbol, ...)                          \
    if (!(driver.symbol = dlsym(handle, #symbol))) \
        return "it lacks the function " #symbol;
    CUDA_COMPONENT_FUNCTIONS(BIND)
    return nullptr;
}

/* Managed memory counts as the GPU's: an access by the host would migrate it, one page fault at a time. */
static const char *get_owner(int64_t address, sluice_gpu_owner_t *owner)
{
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                  CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, is_managed = 0;
    *owner = (sluice_gpu_owner_t){};
    CUresult result = driver.cuPointerGetAttributes(
        SLUICE_COUNT_OF(keys), keys, (void *[]){&type, &is_managed, &owner->context, &owner->device},
        address);
    owner->device = type == CU_MEMORYTYPE_DEVICE || is_managed ? (int)sluice_max(owner->device, 0) : -1;
    bool has_no_gpu_memory = result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_DEINITIALIZED ||
                             result == CUDA_ERROR_STUB_LIBRARY || result == CUDA_ERROR_NO_DEVICE;
    return has_no_gpu_memory ? nullptr : describe_result("cuPointerGetAttributes", result);
}

/* Memory of cuMemMap or cuMemAllocAsync has no context, so any existing one of its device serves. */
static const char *find_context(int ordinal, CUcontext *context)
{
    CUdevice device, current_device;
    int is_active;
    TRY(CALL(cuDeviceGet, &device, ordinal));
    TRY(CALL(cuCtxGetCurrent, context));
    if (*context && driver.cuCtxGetDevice(&current_device) == CUDA_SUCCESS && current_device == device)
        return nullptr;
    TRY(CALL(cuDevicePrimaryCtxGetState, device, &(unsigned){}, &is_active));
    if (!is_active)
        return "the buffer's device has neither the thread's current context nor an active primary context";
    TRY(CALL(cuDevicePrimaryCtxRetain, context, device));
    driver.cuDevicePrimaryCtxRelease_v2(device); /* the program's own reference keeps it */
    return nullptr;
}

static const char *wait_for_default_stream(CUstream stream)
{
    CUevent event;
    TRY(CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    const char *error = CALL(cuEventRecord, event, CU_STREAM_LEGACY);
    if (!error)
        error = CALL(cuStreamWaitEvent, stream, event, 0);
    driver.cuEventDestroy_v2(event);
    return error;
}

static const char *create_stream(CUstream *stream)
{
    TRY(CALL(cuStreamCreate, stream, CU_STREAM_NON_BLOCKING));
    const char *error = wait_for_default_stream(*stream);
    if (error)
        driver.cuStreamDestroy_v2(*stream);
    return error;
}

static const char *create_queue(sluice_gpu_owner_t owner, sluice_gpu_queue_t *queue)
{
    CUcontext context = owner.context;
    CUstream stream = nullptr;
    if (!context)
        TRY(find_context(owner.device, &context));
    TRY(IN_CONTEXT(context, create_stream(&stream)));
    *queue = (sluice_gpu_queue_t){context, stream};
    return nullptr;
}

static void destroy_queue(const sluice_gpu_queue_t *queue)
{
    (void)RUN_IN_CONTEXT(queue->context, true, CALL(cuStreamDestroy_v2, queue->stream));
}

static const char *get_allocation(const sluice_gpu_queue_t *queue, int64_t address, sluice_range_t *range)
{
    CUdeviceptr start = 0;
    size_t size = 0;
    TRY(IN_CONTEXT(queue->context, CALL(cuMemGetAddressRange_v2, &start, &size, address)));
    *range = (sluice_range_t){(int64_t)start, (int64_t)(start + size)};
    return nullptr;
}

/* A registration ends with the context that made it. */
static const char *pin_buffer(const sluice_gpu_queue_t *queue, void *buffer, int64_t size)
{
    unsigned type = 0;
    TRY(CALL(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
             (void *[]){&type}, sluice_to_address(buffer)));
    if (type == CU_MEMORYTYPE_HOST)
        return nullptr;
    return IN_CONTEXT(queue->context, CALL(cuMemHostRegister_v2, buffer, size, CU_MEMHOSTREGISTER_PORTABLE));
}

static const char *submit_copy(const sluice_gpu_queue_t *queue, const sluice_gpu_copy_t *copy)
{
    bool is_to_gpu = copy->is_to_gpu;
    CUDA_MEMCPY2D blocks = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .srcDevice = is_to_gpu ? sluice_to_address(copy->host) : copy->gpu.offset,
                            .srcPitch = is_to_gpu ? copy->host_stride : copy->gpu.stride,
                            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .dstDevice = is_to_gpu ? copy->gpu.offset : sluice_to_address(copy->host),
                            .dstPitch = is_to_gpu ? copy->gpu.stride : copy->host_stride,
                            .WidthInBytes = copy->gpu.length,
                            .Height = copy->gpu.count};
    if (blocks.Height > 1)
        return IN_CONTEXT(queue->context, CALL(cuMemcpy2DAsync_v2, &blocks, queue->stream));
    return IN_CONTEXT(queue->context, CALL(cuMemcpyAsync, blocks.dstDevice, blocks.srcDevice,
                                           blocks.WidthInBytes, queue->stream));
}

static const char *wait_for_copies(const sluice_gpu_queue_t *queue)
{
    return RUN_IN_CONTEXT(queue->context, true, CALL(cuStreamSynchronize, queue->stream));
}

static const sluice_gpu_t cuda = {
    .base = {.abi = SLUICE_ABI, .name = "cuda", .priority = 10},
    .library_name = "libcuda.so.1",
    .bind_library = bind_library,
    .get_owner = get_owner,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .get_allocation = get_allocation,
    .pin_buffer = pin_buffer,
    .submit_copy = submit_copy,
    .wait_for_copies = wait_for_copies,
};

SLUICE_COMPONENT(gpu, cuda, cuda);
