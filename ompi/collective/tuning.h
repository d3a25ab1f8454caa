/* The thresholds of the collective layer. A name in parentheses is the MCA parameter io_ompio_NAME that
 * overrides the value, or the benchmark of `sluice bench` that depends on it. */
#pragma once

#include "opal/common.h"

/* ---- Two-phase I/O ---- */

/* Bytes. Aggregation is faster for a mean extent below this, or below one stripe (two_phase_max_extent). */
constexpr int64_t SLUICE_LOCAL_SHORT_EXTENT = 16 * SLUICE_KIB;
constexpr int64_t SLUICE_REMOTE_SHORT_EXTENT = 256 * SLUICE_KIB;
/* Bytes of a mean extent, for each stripe index, that amortize the revocation of a storage target's lock. */
constexpr int64_t SLUICE_BYTES_PER_TARGET_LOCK = 64 * SLUICE_MIB;
/* Bytes from one extent to the next, over all ranks, up to which aggregators sieve a remote file (column). */
constexpr int64_t SLUICE_SIEVED_STRIDE_BYTES = 64 * SLUICE_KIB;
/* Extents of all ranks that justify it. It takes several message latencies. A remote write is slower than
 * those; a read, which the client may have cached, and a local write are not. */
enum { SLUICE_REMOTE_WRITE_MIN_EXTENTS = 4, SLUICE_MIN_EXTENTS = 16 };
/* Bytes. A read that one data-sieving request of this size serves counts as one extent. */
constexpr int64_t SLUICE_SINGLE_SIEVE_BYTES = 256 * SLUICE_KIB;
/* Bytes. For less, an aggregator's own system call is faster than waking the worker thread. */
constexpr int64_t SLUICE_BUFFER_WORKER_MIN_BYTES = 256 * SLUICE_KIB;
/* Extents in one batch of a collective buffer with holes, which bounds the memory of its layout. */
enum { SLUICE_BUFFER_EXTENTS_PER_BATCH = 4096 };

/* ---- The aggregation score, on one node ---- */

/* A write with holes waits for the score from this many extents or bytes, which amortize two reductions. */
constexpr int64_t SLUICE_SCORE_MIN_EXTENTS = 32;
constexpr int64_t SLUICE_SCORE_MIN_BYTES = 256 * SLUICE_KIB;
/* One rank's score. Half of the ranks suffice, as needless aggregation costs less than slow page faults. */
enum { SLUICE_SCORE_AGGREGATE = 3, SLUICE_SCORE_INDEPENDENT = -2 };

/* ---- Small-write aggregation (small-collectives) ---- */

/* Bytes of one rank's write (small_write_max_size), and of all ranks' in the reduction tree. */
constexpr int64_t SLUICE_SMALL_WRITE_MAX_BYTES = 256 * SLUICE_KIB;
/* Bytes of the file that rank 0 buffers for one call. */
constexpr int64_t SLUICE_SMALL_WRITE_MAX_SPAN = 8 * SLUICE_MIB;
/* Extents of a sparse write that rank 0 puts in its client cache in about the time of a flush, which the
 * other ranks then save (segmented-collectives). */
enum { SLUICE_SHARED_FLUSH_MAX_EXTENTS = 8 };
/* Bytes of shared memory for the slots of all ranks, and the least for one slot. */
constexpr int64_t SLUICE_SLOTS_MAX_BYTES = 2 * SLUICE_MIB;
constexpr int64_t SLUICE_SLOT_MIN_BYTES = 4 * SLUICE_KIB;
/* Bytes of a mean extent, and of a contiguous overwrite, above which each rank's own pwrite is as fast. */
constexpr int64_t SLUICE_SLOW_EXTENT_BYTES = 8 * SLUICE_KIB;
constexpr int64_t SLUICE_SLOW_OVERWRITE_BYTES = 4 * SLUICE_KIB;
/* Contiguous calls that skip aggregation after one whose writes were too far apart to be merged. */
enum { SLUICE_SMALL_WRITE_BACKOFF_CALLS = 16 };
