/* Tables of the CUDA driver's functions, as X(symbol, parameter types...). Each returns a CUresult. The types
 * come from driver_types.h, or from cuda.h in test/gpu/declarations.sh. */
#pragma once

// clang-format off
/* Those that the component calls. */
#define CUDA_COMPONENT_FUNCTIONS(X) \
    X(cuCtxGetCurrent, CUcontext *) \
    X(cuCtxGetDevice, CUdevice *) \
    X(cuCtxPopCurrent_v2, CUcontext *) \
    X(cuCtxPushCurrent_v2, CUcontext) \
    X(cuDeviceGet, CUdevice *, int) \
    X(cuDevicePrimaryCtxGetState, CUdevice, unsigned *, int *) \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice) \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice) \
    X(cuEventCreate, CUevent *, unsigned) \
    X(cuEventDestroy_v2, CUevent) \
    X(cuEventRecord, CUevent, CUstream) \
    X(cuGetErrorName, CUresult, const char **) \
    X(cuGetErrorString, CUresult, const char **) \
    X(cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr) \
    X(cuMemHostRegister_v2, void *, size_t, unsigned) \
    X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream) \
    X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream) \
    X(cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr) \
    X(cuStreamCreate, CUstream *, unsigned) \
    X(cuStreamDestroy_v2, CUstream) \
    X(cuStreamSynchronize, CUstream) \
    X(cuStreamWaitEvent, CUstream, CUevent, unsigned) \
    X(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *)

/* Those that only the benchmarks and the tests call, as a program would. */
#define CUDA_PROGRAM_FUNCTIONS(X) \
    X(cuDeviceGetCount, int *) \
    X(cuDevicePrimaryCtxReset_v2, CUdevice) \
    X(cuInit, unsigned) \
    X(cuMemAllocAsync, CUdeviceptr *, size_t, CUstream) \
    X(cuMemAllocHost_v2, void **, size_t) \
    X(cuMemAllocManaged, CUdeviceptr *, size_t, unsigned) \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t) \
    X(cuMemFreeHost, void *) \
    X(cuMemFree_v2, CUdeviceptr)
// clang-format on

#define CUDA_DECLARE_POINTER(symbol, ...) CUresult (*symbol)(__VA_ARGS__);
