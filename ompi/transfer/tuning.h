/* The thresholds of the transfer layer. */
#pragma once

#include "mca/fbtl/fbtl.h"

/* Bytes of the buffer for converted data. For a local file, it stays in the processor's cache between
 * conversion and copy, and amortizes a mapping. A remote request should be large. A sharedfp log has a buffer
 * of its own. */
constexpr int64_t SLUICE_LOCAL_CONVERSION_BYTES = 512 * SLUICE_KIB;
constexpr int64_t SLUICE_REMOTE_CONVERSION_BYTES = 4 * SLUICE_MIB;
constexpr int64_t SLUICE_LOG_CONVERSION_BYTES = 128 * SLUICE_KIB;

/* Bytes. A write is staggered if it spans folios, and its extents are so short that ranks share each. */
constexpr int64_t SLUICE_STAGGER_MIN_BYTES = SLUICE_FOLIO_MAX;
constexpr int64_t SLUICE_STAGGER_EXTENT_LIMIT = SLUICE_MIB;

/* Bytes of each half of a GPU bounce buffer (gpu-contiguous). It amortizes a wait for the GPU, and makes a
 * large remote request. The pool serves the worker thread and a few threads of the program. */
constexpr int64_t SLUICE_GPU_COPY_BYTES = 4 * SLUICE_MIB;
enum { SLUICE_GPU_POOL_BUFFERS = 4 };
/* Bytes of addresses in the host copy that a conversion reads or writes. It stays in the processor's cache.
 */
constexpr int64_t SLUICE_GPU_HOST_COPY_BYTES = 256 * SLUICE_KIB;
/* GPU pages that one search remembers as host memory: those of a permuted array of 512 MiB. */
enum { SLUICE_GPU_PAGE_CACHE_ENTRIES = 256 };
