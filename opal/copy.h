/* Copies between streams in memory. */
#pragma once

#include "opal/stream.h"

/* Copies the next `bytes` of `from` to `to`. Neither position advances. */
void sluice_copy(const sluice_stream_t *to, const sluice_stream_t *from, int64_t bytes);

/* The same for part of a transfer that exceeds the CPU caches: long extents use non-temporal stores. */
void sluice_copy_streaming(const sluice_stream_t *to, const sluice_stream_t *from, int64_t bytes);

/* The kernel and the C library copy with string instructions. On AMD's processors those run at a third of
 * their speed when the target lies just past the source within a page, as large blocks from malloc do. */
static inline bool sluice_copy_has_4k_aliasing([[maybe_unused]] int64_t to, [[maybe_unused]] int64_t from)
{
#ifdef __x86_64__
    return (uint64_t)(to - from - 1) % 4096 < 31 && __builtin_cpu_is("amd");
#else
    return false;
#endif
}

void sluice_copy_blocks(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t length,
                        int64_t count);
