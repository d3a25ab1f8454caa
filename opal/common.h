/* Symbol export, 64-bit arithmetic and hashing. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SLUICE_API __attribute__((visibility("default")))
/* For inner loops, and for functions on the path to a small system call, after which returns are slow. */
#define SLUICE_INLINE static inline __attribute__((always_inline))
#define SLUICE_PRINTF(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))
#define SLUICE_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Compiles a function once for each vector instruction set; the dynamic linker picks one. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SLUICE_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define SLUICE_VECTORISED
#endif

constexpr int64_t SLUICE_KIB = 1024;
constexpr int64_t SLUICE_MIB = 1024 * SLUICE_KIB;
constexpr int64_t SLUICE_GIB = 1024 * SLUICE_MIB;

#define SLUICE_CACHE_LINE 64

/* The largest offset or size. The sum of two of them still fits in 64 bits. */
constexpr int64_t SLUICE_OFFSET_MAX = (INT64_C(1) << 62) - 1;

static inline int64_t sluice_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sluice_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t sluice_divide_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit;
}

static inline int64_t sluice_round_up(int64_t value, int64_t unit)
{
    return sluice_divide_up(value, unit) * unit;
}

static inline int64_t sluice_round_down(int64_t value, int64_t unit)
{
    return value - value % unit;
}

/* A positive FNV-1a hash, by which processes compare names and settings. */
static inline int64_t sluice_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++) // NOLINTNEXTLINE(clang-analyzer-core.*): it cannot read words as bytes
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return (int64_t)(hash % SLUICE_OFFSET_MAX) + 1;
}

static inline int64_t sluice_hash(const char *name)
{
    return sluice_hash_bytes(name, strlen(name));
}

/* Memory is addressed by integers, as file offsets are: MPI_BOTTOM makes a null base legitimate. */
static inline char *sluice_to_pointer(int64_t address)
{
    return (char *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline int64_t sluice_to_address(const void *pointer)
{
    return (intptr_t)pointer;
}
