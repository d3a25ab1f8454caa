/* The test double of the CUDA driver, libcuda.so.1. It has two devices, whose memory faults on any access by
 * the host. A copy takes effect only when its stream is synchronized. */
#ifndef TEST_CUDA_DOUBLE_H
#define TEST_CUDA_DOUBLE_H

#include <stdint.h>

/* The library exports an instance of this as `cuda_double`. */
struct cuda_double {
    /* Optional. If it returns true, the call fails with CUDA_ERROR_ECC_UNCORRECTABLE. */
    bool (*_Atomic should_fail)(const char *function_name, uintptr_t caller);
    _Atomic long copy_count, pageable_copy_count; /* outside the default stream */
    _Atomic long handle_count;                    /* streams and events that exist */
    _Atomic long created_context_count, registered_bytes;
};

#endif
