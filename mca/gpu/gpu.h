/* The gpu framework: copies between a GPU's memory and host memory, through a driver library that the program
 * has loaded. A component neither loads nor initializes the driver, and creates no context.
 *
 * Any thread may call these functions, and they leave its current context unchanged. Each returns nullptr, or
 * an error message that is valid until the thread's next call. */
#pragma once

#include "mca/component_export.h"
#include "opal/io_batch.h"

/* GPU memory and host memory never share an aligned range of this size. */
constexpr int64_t SLUICE_GPU_PAGE_BYTES = 2 * SLUICE_MIB;
/* The largest stride of a two-dimensional copy. */
constexpr int64_t SLUICE_GPU_STRIDE_MAX = INT32_MAX;

/* Allocations with equal owners can share a queue. */
typedef struct {
    void *context; /* nullptr for pageable host memory, or if the allocation belongs only to a device */
    int device;    /* negative for memory that the host should access directly */
} sluice_gpu_owner_t;

/* A sequence of asynchronous copies. One thread uses it at a time. */
typedef struct {
    void *context, *stream;
} sluice_gpu_queue_t;

/* `gpu` lies in one allocation. If it has several blocks, both strides are at least their length. */
typedef struct {
    bool is_to_gpu;
    sluice_blocks_t gpu;
    char *host;
    int64_t host_stride;
} sluice_gpu_copy_t;

typedef struct {
    sluice_component_t base;
    const char *library_name; /* the soname of the driver */
    /* Called once, before any other function, with the dlopen handle of the driver. */
    const char *(*bind_library)(void *handle);
    /* Takes any address, also before the program has initialized the driver. */
    const char *(*get_owner)(int64_t address, sluice_gpu_owner_t *owner);
    /* The queue's copies follow the work that the owner's default stream has received so far. They do not
     * wait for later work, nor delay it. After a failure, there is nothing to destroy. */
    const char *(*create_queue)(sluice_gpu_owner_t owner, sluice_gpu_queue_t *queue);
    void (*destroy_queue)(const sluice_gpu_queue_t *queue);
    /* The addresses of the allocation that contains `address`. */
    const char *(*get_allocation)(const sluice_gpu_queue_t *queue, int64_t address, sluice_range_t *range);
    /* Pins host memory for all devices, unless it is pinned already. Copies also work without that. */
    const char *(*pin_buffer)(const sluice_gpu_queue_t *queue, void *buffer, int64_t size);
    const char *(*submit_copy)(const sluice_gpu_queue_t *queue, const sluice_gpu_copy_t *copy);
    /* Returns when no copy is in progress, also after a failure. */
    const char *(*wait_for_copies)(const sluice_gpu_queue_t *queue);
} sluice_gpu_t;
