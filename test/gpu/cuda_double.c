#include "test/gpu/cuda_double.h"
#include "mca/gpu/cuda/driver_functions.h"
#include "mca/gpu/cuda/driver_types.h"
#include "test/support/interpose.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define DECLARE(symbol, ...) EXPORT CUresult symbol(__VA_ARGS__);
CUDA_COMPONENT_FUNCTIONS(DECLARE)
CUDA_PROGRAM_FUNCTIONS(DECLARE)

enum {
    DEVICE_COUNT = 2,
    MAX_ALLOCATIONS = 128,
    MAX_CONTEXT_DEPTH = 4,
    ALIGNMENT = 256,
    PAGE_BYTES = 2 << 20
};
constexpr size_t ARENA_BYTES = 1 << 30;

struct CUstream_st {
    CUcontext context;
    CUDA_MEMCPY2D *copies; /* pending */
    size_t copy_count;
};

struct CUevent_st {
    CUcontext context; /* whose default stream recorded it */
};

static struct CUctx_st {
    int reference_count;
    struct CUstream_st default_stream;
} contexts[DEVICE_COUNT];

static struct allocation {
    CUdeviceptr start, end; /* equal in a free entry */
    int type, device;
    bool is_managed, has_context, is_registered;
} allocations[MAX_ALLOCATIONS];

EXPORT struct cuda_double cuda_double;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static CUdeviceptr arena; /* device addresses, without access rights */
static char *contents;    /* their bytes */
static thread_local CUcontext context_stack[MAX_CONTEXT_DEPTH + 1];
static thread_local int context_depth;

static void unlock_mutex(const int *)
{
    pthread_mutex_unlock(&mutex);
}

#define REQUIRE(condition, error) \
    if (!(condition))             \
    return error

/* Holds the mutex until the function returns. */
#define ENTER()                                                           \
    [[gnu::cleanup(unlock_mutex)]] int lock = pthread_mutex_lock(&mutex); \
    REQUIRE(arena &&lock == 0, CUDA_ERROR_NOT_INITIALIZED)

#define SHOULD_FAIL() should_fail(__func__, (uintptr_t)__builtin_return_address(0))
#define ENTER_OR_FAIL() \
    ENTER();            \
    REQUIRE(!SHOULD_FAIL(), CUDA_ERROR_ECC_UNCORRECTABLE)

#define CURRENT context_stack[context_depth]
#define ENTER_CONTEXT() \
    ENTER_OR_FAIL();    \
    REQUIRE(CURRENT && CURRENT->reference_count > 0, CUDA_ERROR_INVALID_CONTEXT)

static bool should_fail(const char *function_name, uintptr_t caller)
{
    bool (*hook)(const char *, uintptr_t) = cuda_double.should_fail;
    return hook && hook(function_name, caller);
}

static void abort_unless(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "CUDA test double: %s\n", message);
        abort();
    }
}

CUresult cuInit(unsigned)
{
    if (arena)
        return CUDA_SUCCESS;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *addresses = mmap(nullptr, ARENA_BYTES + 2L * PAGE_BYTES, PROT_NONE, flags, -1, 0);
    contents = mmap(nullptr, ARENA_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    abort_unless(addresses != MAP_FAILED && contents != MAP_FAILED, "mmap failed");
    arena = ((CUdeviceptr)addresses / PAGE_BYTES + 1) * PAGE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    *name = result == CUDA_ERROR_ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE" : nullptr;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char **description)
{
    *description = result == CUDA_ERROR_ECC_UNCORRECTABLE ? "injected by the test" : nullptr;
    return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* ---- Devices and contexts ---- */

CUresult cuDeviceGetCount(int *count)
{
    *count = DEVICE_COUNT;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER_OR_FAIL();
    *device = ordinal;
    return ordinal >= 0 && ordinal < DEVICE_COUNT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER_OR_FAIL();
    *context = &contexts[device];
    cuda_double.created_context_count += contexts[device].reference_count++ == 0;
    contexts[device].default_stream.context = *context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER();
    abort_unless(contexts[device].reference_count-- > 0, "a context was released more often than retained");
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    ENTER_OR_FAIL();
    *flags = 0;
    *is_active = contexts[device].reference_count > 0;
    return CUDA_SUCCESS;
}

static void remove_allocation(struct allocation *allocation)
{
    cuda_double.registered_bytes -=
        allocation->is_registered ? (long)(allocation->end - allocation->start) : 0;
    *allocation = (struct allocation){};
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER();
    abort_unless(cuda_double.handle_count == 0, "a stream or event would outlive its context");
    for (struct allocation *allocation = allocations; allocation < allocations + MAX_ALLOCATIONS;
         allocation++)
        if (allocation->device == device)
            remove_allocation(allocation);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER_OR_FAIL();
    REQUIRE(context && context_depth < MAX_CONTEXT_DEPTH, CUDA_ERROR_INVALID_CONTEXT);
    context_stack[++context_depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    abort_unless(context_depth > 0, "the context stack is empty");
    *context = context_stack[context_depth--];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER_OR_FAIL();
    *context = CURRENT;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER_CONTEXT();
    *device = (CUdevice)(CURRENT - contexts);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    static thread_local CUstreamCaptureMode thread_mode;
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* ---- Memory ---- */

static struct allocation *find_overlap(CUdeviceptr start, size_t size)
{
    for (struct allocation *allocation = allocations; allocation < allocations + MAX_ALLOCATIONS;
         allocation++)
        if (start < allocation->end && start + size > allocation->start)
            return allocation;
    return nullptr;
}

static CUresult add_allocation(CUdeviceptr start, size_t size, struct allocation properties)
{
    struct allocation *entry = allocations;
    while (entry->start != entry->end)
        abort_unless(++entry < allocations + MAX_ALLOCATIONS, "too many allocations");
    *entry = properties;
    entry->start = start;
    entry->end = start + size;
    entry->device = (int)(CURRENT - contexts);
    return CUDA_SUCCESS;
}

/* First fit, so consecutive allocations are adjacent, as they often are on a GPU. */
static CUresult allocate_on_device(CUdeviceptr *address, size_t size, struct allocation properties)
{
    *address = arena;
    for (const struct allocation *other; (other = find_overlap(*address, size));)
        *address = (other->end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    REQUIRE(size > 0 && *address + size <= arena + ARENA_BYTES, CUDA_ERROR_INVALID_VALUE);
    properties.type = CU_MEMORYTYPE_DEVICE;
    return add_allocation(*address, size, properties);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    ENTER_CONTEXT();
    return allocate_on_device(address, size, (struct allocation){.has_context = true});
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned)
{
    ENTER_CONTEXT();
    return allocate_on_device(address, size, (struct allocation){.is_managed = true, .has_context = true});
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream)
{
    ENTER_CONTEXT();
    return allocate_on_device(address, size, (struct allocation){});
}

CUresult cuMemAllocHost_v2(void **buffer, size_t size)
{
    ENTER_CONTEXT();
    abort_unless((*buffer = malloc(size)), "malloc failed");
    return add_allocation((CUdeviceptr)*buffer, size,
                          (struct allocation){.type = CU_MEMORYTYPE_HOST, .has_context = true});
}

CUresult cuMemHostRegister_v2(void *buffer, size_t size, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags == CU_MEMHOSTREGISTER_PORTABLE && !find_overlap((CUdeviceptr)buffer, size),
            CUDA_ERROR_INVALID_VALUE);
    cuda_double.registered_bytes += (long)size;
    return add_allocation(
        (CUdeviceptr)buffer, size,
        (struct allocation){.type = CU_MEMORYTYPE_HOST, .has_context = true, .is_registered = true});
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER();
    struct allocation *allocation = find_overlap(address, 1);
    REQUIRE(allocation && allocation->start == address, CUDA_ERROR_INVALID_VALUE);
    remove_allocation(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *buffer)
{
    CUresult result = cuMemFree_v2((CUdeviceptr)buffer);
    free(buffer);
    return result;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    ENTER_CONTEXT();
    const struct allocation *allocation = find_overlap(address, 1);
    REQUIRE(allocation, CUDA_ERROR_INVALID_VALUE);
    *start = allocation->start;
    *size = allocation->end - allocation->start;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *keys, void **values, CUdeviceptr address)
{
    ENTER_OR_FAIL();
    const struct allocation *found = find_overlap(address, 1);
    struct allocation allocation = found ? *found : (struct allocation){.device = -2};
    for (unsigned i = 0; i < count; i++)
        if (keys[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(CUcontext *)values[i] = allocation.has_context ? &contexts[allocation.device] : nullptr;
        else
            *(int *)values[i] = keys[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE  ? allocation.type
                                : keys[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED ? allocation.is_managed
                                                                             : allocation.device;
    return CUDA_SUCCESS;
}

/* ---- Streams ---- */

static bool is_on_device(CUdeviceptr address)
{
    return address - arena < ARENA_BYTES;
}

static char *get_contents(CUdeviceptr address)
{
    return is_on_device(address) ? contents + (address - arena) : (char *)address; // NOLINT(*-no-int-to-ptr)
}

/* Copies that fail leave their destination unchanged. */
static void drain_stream(CUstream stream, bool has_failed)
{
    for (size_t i = 0; i < stream->copy_count && !has_failed; i++) {
        const CUDA_MEMCPY2D *copy = &stream->copies[i];
        for (size_t row = 0; row < copy->Height; row++)
            memcpy(get_contents(copy->dstDevice) + row * copy->dstPitch,
                   get_contents(copy->srcDevice) + row * copy->srcPitch, copy->WidthInBytes);
    }
    free(stream->copies);
    *stream = (struct CUstream_st){.context = stream->context};
}

/* Device memory must lie in one allocation, of the current device. */
static bool is_valid_operand(CUdeviceptr address, size_t pitch, const CUDA_MEMCPY2D *copy)
{
    const struct allocation *allocation = find_overlap(address, 1);
    if (pitch < copy->WidthInBytes || pitch > INT32_MAX)
        return false;
    return !is_on_device(address) ||
           (allocation && allocation->device == CURRENT - contexts &&
            address + (copy->Height - 1) * pitch + copy->WidthInBytes <= allocation->end);
}

static CUresult enqueue_copy(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    REQUIRE(copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED && copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
                is_valid_operand(copy->srcDevice, copy->srcPitch, copy) &&
                is_valid_operand(copy->dstDevice, copy->dstPitch, copy),
            CUDA_ERROR_INVALID_VALUE);
    if (stream == CU_STREAM_LEGACY) {
        stream = &CURRENT->default_stream;
    } else {
        cuda_double.copy_count++;
        cuda_double.pageable_copy_count +=
            !find_overlap(copy->srcDevice, 1) || !find_overlap(copy->dstDevice, 1);
    }
    REQUIRE(stream->context == CURRENT, CUDA_ERROR_INVALID_CONTEXT);
    if ((stream->copy_count & (stream->copy_count - 1)) == 0) {
        CUDA_MEMCPY2D *copies = realloc(stream->copies, (2 * stream->copy_count + 1) * sizeof *copy);
        abort_unless(copies, "realloc failed");
        stream->copies = copies;
    }
    stream->copies[stream->copy_count++] = *copy;
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER_CONTEXT();
    return enqueue_copy(copy, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr destination, CUdeviceptr source, size_t size, CUstream stream)
{
    ENTER_CONTEXT();
    return enqueue_copy(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                         .srcDevice = source,
                                         .srcPitch = size,
                                         .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                         .dstDevice = destination,
                                         .dstPitch = size,
                                         .WidthInBytes = size,
                                         .Height = 1},
                        stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    abort_unless((*stream = calloc(1, sizeof **stream)), "calloc failed");
    (*stream)->context = CURRENT;
    cuda_double.handle_count++;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    abort_unless(stream->copy_count == 0, "a stream was destroyed before its copies had completed");
    cuda_double.handle_count--;
    free(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER();
    bool has_failed = SHOULD_FAIL();
    drain_stream(stream == CU_STREAM_LEGACY ? &CURRENT->default_stream : stream, has_failed);
    return has_failed ? CUDA_ERROR_ECC_UNCORRECTABLE : CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned)
{
    ENTER_CONTEXT();
    abort_unless((*event = calloc(1, sizeof **event)), "calloc failed");
    cuda_double.handle_count++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    cuda_double.handle_count--;
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER_CONTEXT();
    REQUIRE(stream == CU_STREAM_LEGACY, CUDA_ERROR_INVALID_VALUE);
    event->context = CURRENT;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream, CUevent event, unsigned)
{
    ENTER_CONTEXT();
    if (event->context)
        drain_stream(&event->context->default_stream, false);
    return CUDA_SUCCESS;
}
