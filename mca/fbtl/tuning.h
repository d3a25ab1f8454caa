/* Performance thresholds of the fbtl framework. They affect speed, not correctness. */
#pragma once

#include "mca/fbtl/fbtl.h"

/* System calls. A local buffer should stay in the CPU cache; a remote call should be large. */
constexpr int64_t LOCAL_BUFFER_BYTES = 256 * SLUICE_KIB;
constexpr int64_t REMOTE_BUFFER_BYTES = 4 * SLUICE_MIB;
/* Reading this much of a hole costs as much as one more system call. */
constexpr int64_t LOCAL_CALL_COST_BYTES = 8 * SLUICE_KIB;
constexpr int64_t REMOTE_CALL_COST_BYTES = 128 * SLUICE_KIB;
constexpr int64_t IOVEC_MIN_BYTES = 2 * SLUICE_KIB;    /* shorter memory extents are faster to pack */
constexpr int64_t ALIASING_MIN_BYTES = 2 * SLUICE_KIB; /* below it, 4K aliasing costs less than a copy */

/* A sparse read of uncached data from a local disk (column, cold). A sequential read transfers a hole of this
 * size in the time of one prefetched extent. */
constexpr int64_t DISK_REQUEST_COST_BYTES = 24 * SLUICE_KIB;
constexpr int64_t PREFETCH_MIN_EXTENTS = 16;
constexpr int64_t PREFETCH_EXTENTS = 256; /* in a group; their latencies overlap */

/* fbtl uring. */
constexpr int URING_QUEUE_DEPTH = 64;                  /* requests whose latencies overlap */
constexpr int64_t URING_MIN_EXTENTS = 8;               /* fewer do not amortize a submission */
constexpr int64_t URING_MAX_EXTENT_BYTES = SLUICE_MIB; /* from here, the kernel parallelizes one extent */
constexpr int URING_POLL_MICROSECONDS = 100;           /* about one device request */

/* fbtl mmap. Costs are in system calls; that of a mapping excludes its faults. */
constexpr int64_t MAPPING_COST_CALLS = 24;
constexpr int64_t DISK_FAULT_COST_CALLS = 2;
/* Up to this mean extent length, a mapping beats system calls even with small pages. Faults of several ranks
 * run in parallel, whereas their pwrite calls serialize on the inode lock. */
constexpr int64_t SHORT_WRITE_BYTES = 8 * SLUICE_KIB;
constexpr int64_t SHORT_READ_BYTES = 2 * SLUICE_KIB;
/* A read is dense if it would be sieved. From these sizes, a read amortizes its mapping and faults. */
constexpr int64_t DENSE_READ_MIN_SPAN_BYTES = SLUICE_FOLIO_MAX / 2;
constexpr int64_t SPARSE_READ_MIN_EXTENTS = 4 * MAPPING_COST_CALLS;
constexpr int64_t LARGE_BYTES = SLUICE_FOLIO_MAX / 8; /* less contiguous data gains nothing from a mapping */
constexpr int64_t STEP_BYTES = 16 * SLUICE_FOLIO_MAX; /* per fallocate, and per system call between probes */
constexpr int64_t STREAMING_MIN_BYTES = 8 * SLUICE_FOLIO_MAX; /* a copy of this size exceeds the CPU cache */
constexpr int64_t MIN_FOLIO_BYTES = 64 * SLUICE_KIB; /* with smaller folios, aggregation beats the faults */
constexpr int64_t EXCHANGE_BYTES_PER_CALL = 4 * SLUICE_KIB; /* exchanged in the time of one pwrite */
constexpr int MAX_FAILED_PROBES = 2;     /* consecutive; one small-page chunk may be an exception */
constexpr int MAX_COLLAPSE_ATTEMPTS = 4; /* EAGAIN is transient while other ranks fault in the chunk */
