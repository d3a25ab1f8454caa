/* Asynchronous copies between a stream in GPU memory and packed bytes in host memory. Each repeated extent of
 * the layout is one two-dimensional copy. The stream may span allocations and devices, and host memory too.
 */
#pragma once

#include "mca/gpu/gpu.h"

typedef struct sluice_gpu_queue_entry {
    sluice_gpu_owner_t owner;
    sluice_gpu_queue_t queue;
    struct sluice_gpu_queue_entry *next;
} sluice_gpu_queue_entry_t;

typedef struct {
    const sluice_gpu_t *component;
    bool is_to_gpu;
    sluice_gpu_queue_entry_t *queues;
    sluice_range_t allocation;       /* the one that was used last */
    const sluice_gpu_queue_t *queue; /* of that allocation; nullptr for host memory */
} sluice_gpu_copier_t;

/* Creates the queue of the allocation at `address`, and so fixes which GPU work precedes the copies. */
sluice_status_t sluice_gpu_copier_init(sluice_gpu_copier_t *copier, const sluice_gpu_t *component,
                                       bool is_to_gpu, int64_t address);
/* No copy may be in progress. */
void sluice_gpu_copier_destroy(sluice_gpu_copier_t *copier);

/* Starts to copy the stream's next `bytes`. A copy to the GPU may reorder the contents of `packed`. After a
 * failure, some copies may be in progress. */
sluice_status_t sluice_gpu_copier_submit(sluice_gpu_copier_t *copier, const sluice_stream_t *stream,
                                         char *packed, int64_t bytes);
/* Returns nullptr, or the driver's error message. */
const char *sluice_gpu_copier_wait(sluice_gpu_copier_t *copier);
