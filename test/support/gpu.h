/* Buffers in GPU memory, for launches with --gpu. The driver is loaded at the first use, which is usually
 * after a file has been opened. No function leaves a context current. */
#ifndef TEST_GPU_H
#define TEST_GPU_H

#include "test/gpu/cuda_double.h"
#include "test/support/access.h"

enum memory_kind { DEVICE_MEMORY, MANAGED_MEMORY, STREAM_ORDERED_MEMORY, PINNED_MEMORY };

struct gpu_buffer {
    uint8_t *bytes; /* the host must not access them, unless they are pinned memory */
    size_t size;
    enum memory_kind kind;
    int device;
};

/* Returns the bits of enum requirement that the driver of test_config.gpu_library meets. */
unsigned detect_gpu_features();
struct cuda_double *get_cuda_double();
bool has_current_context();

/* `device` is taken modulo the number of devices. */
struct gpu_buffer create_gpu_buffer(enum memory_kind kind, int device, const void *contents, size_t size);
/* Only submits the copy, to the default stream. */
void start_upload(struct gpu_buffer buffer, const void *contents);
void download_gpu_buffer(struct gpu_buffer buffer, void *contents);
void free_gpu_buffer(struct gpu_buffer buffer);
/* Destroys all allocations and registrations. */
void reset_gpus();

/* Performs the access on a copy of its buffer, in the next kind of memory on the next device. */
int run_access_on_gpu(struct access *access);

#endif
