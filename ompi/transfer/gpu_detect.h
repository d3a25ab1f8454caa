/* Detects GPU memory in a user's buffer. The program may load its driver library at any time. */
#pragma once

#include "mca/gpu/gpu.h"

#include <link.h>

/* Points to a null pointer only while the process has no driver. It is then the link from one of Sluice's
 * own shared objects to the next, which the dynamic linker sets when it loads any other. */
extern struct link_map *const *_Atomic sluice_gpu_next_object;

static inline bool sluice_gpu_may_have_driver()
{
    return __atomic_load_n(atomic_load_explicit(&sluice_gpu_next_object, memory_order_relaxed),
                           __ATOMIC_RELAXED);
}

/* Takes a system call. Returns true if a sandbox forbids that. */
bool sluice_is_host_readable(int64_t address);

/* If the driver fails, memory that the host can read counts as the host's, so that a program whose GPU has
 * failed can still save its host data. */
sluice_status_t sluice_gpu_get_owner(const sluice_gpu_t *component, int64_t address,
                                     sluice_gpu_owner_t *owner);

/* Sets `*component` to the one that owns any of the stream's next `bytes`, and `*address` to such a byte; or
 * `*component` to nullptr if all are in host memory. */
sluice_status_t sluice_gpu_find_memory(const sluice_stream_t *stream, int64_t bytes,
                                       const sluice_gpu_t **component, int64_t *address);

/* Converts the result of a component's function. */
static inline sluice_status_t sluice_gpu_check(const char *error_message)
{
    return error_message ? sluice_fail(SLUICE_ERR_IO, "GPU driver: %s", error_message) : SLUICE_OK;
}
