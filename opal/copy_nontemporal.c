#include "opal/copy_nontemporal.h"

enum { LINE_BYTES = 64, PAGE_BYTES = 4096 };

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))

bool sluice_has_nontemporal_stores()
{
    return __builtin_cpu_supports("avx2");
}

TARGET static inline void store_line(char *to, const char *from)
{
    _mm256_stream_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
    _mm256_stream_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
}

void sluice_fence_nontemporal()
{
    _mm_sfence();
}
#else
#define TARGET

/* Other processors detect sequential stores of whole cache lines in hardware. */
bool sluice_has_nontemporal_stores()
{
    return false;
}

static inline void store_line(char *to, const char *from)
{
    memcpy(to, from, LINE_BYTES);
}

void sluice_fence_nontemporal()
{
}
#endif

/* Gathers short strided blocks into one extent. The hardware prefetcher does not detect that pattern. A line
 * that two blocks share is assembled first: an ordinary store to it would stall on memory. */
TARGET static void gather_blocks(char *to, const char *from, int64_t stride, int64_t length, int64_t count)
{
    int64_t ahead = sluice_to_address(from) + sluice_divide_up(PAGE_BYTES, length) * stride;
    int64_t done = -sluice_to_address(to) & (LINE_BYTES - 1);
    memcpy(to, from, done);
    for (;; to += length, from += stride, ahead += stride) {
        __builtin_prefetch(sluice_to_pointer(ahead));
        for (; done + LINE_BYTES <= length; done += LINE_BYTES) {
            __builtin_prefetch(sluice_to_pointer(ahead + done + LINE_BYTES - 1));
            store_line(to + done, from + done);
        }
        __builtin_prefetch(sluice_to_pointer(ahead + length - 1));
        if (--count == 0)
            break;
        int64_t remainder = length - done;
        char boundary[2 * LINE_BYTES];
        memcpy(boundary, from + length - LINE_BYTES, LINE_BYTES);
        memcpy(boundary + LINE_BYTES, from + stride, LINE_BYTES);
        store_line(to + done, boundary + LINE_BYTES - remainder);
        done = LINE_BYTES - remainder;
    }
    memcpy(to + done, from + done, length - done);
}

TARGET void sluice_copy_nontemporal(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                    int64_t length, int64_t count)
{
    if (to_stride == length && length < PAGE_BYTES && count > 1) {
        gather_blocks(to, from, from_stride, length, count);
        return;
    }
    for (; count > 0; count--, to += to_stride, from += from_stride) {
        int64_t done = -sluice_to_address(to) & (LINE_BYTES - 1);
        if (done > 0)
            memcpy(to, from, done);
        for (; done + LINE_BYTES <= length; done += LINE_BYTES)
            store_line(to + done, from + done);
        if (done < length)
            memcpy(to + done, from + done, length - done);
    }
}
