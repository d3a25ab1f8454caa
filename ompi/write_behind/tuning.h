/* The thresholds of write-behind. A name in parentheses is the benchmark of `sluice bench` that depends on
 * the value. */
#pragma once

#include "opal/common.h"

/* Bytes of the buffer, unless io_ompio_write_behind_buffer_size is set, and the range of that parameter. */
constexpr int64_t SLUICE_WRITE_BUFFER_BYTES = 64 * SLUICE_MIB;
constexpr int64_t SLUICE_WRITE_BUFFER_MIN_BYTES = 4 * SLUICE_KIB;
constexpr int64_t SLUICE_WRITE_BUFFER_MAX_BYTES = 1024 * SLUICE_GIB;
/* A batch of a flush has one extent for this many bytes of the buffer, so its layouts take 5% of that. */
constexpr int64_t SLUICE_BUFFER_BYTES_PER_BATCH_EXTENT = SLUICE_KIB;
/* With a staging directory, the buffer leaves two of these parts for reading a log: data, and a layout. */
enum { SLUICE_REPLAY_FRACTION = 16 };

/* Bytes of a mean extent from which a write skips the buffer: its requests amortize their cost. */
constexpr int64_t SLUICE_LOCAL_LARGE_WRITE_BYTES = 16 * SLUICE_KIB;
constexpr int64_t SLUICE_REMOTE_LARGE_WRITE_BYTES = 256 * SLUICE_KIB;
/* Bytes from which any write skips it where the fbtl copies short extents as fast as long ones (strided). */
constexpr int64_t SLUICE_MAPPED_WRITE_BYTES = 2 * SLUICE_MIB;
/* Bytes. Appends that form one extent are written at this length, while the processor caches them (appends).
 */
constexpr int64_t SLUICE_LOCAL_APPEND_BYTES = SLUICE_MIB;
constexpr int64_t SLUICE_REMOTE_APPEND_BYTES = 4 * SLUICE_MIB;

/* Extents that amortize a collective flush: of one rank on a local file system, and else of all ranks. */
enum { SLUICE_LOCAL_FLUSH_MIN_EXTENTS = 32, SLUICE_REMOTE_FLUSH_MIN_EXTENTS = 16 };
/* A step of a collective flush takes this many further extents of a batch, if they complete it. */
enum { SLUICE_STEP_SLACK_EXTENTS = 4 };
/* Extents of the largest slice of a full buffer, between which its worker can be suspended. */
enum { SLUICE_FLUSH_SLICE_MAX_EXTENTS = 4096 };
/* For every SLUICE_BACKOFF_MISSES consecutive flushes of a single write, one write skips the buffer, up to
 * SLUICE_BACKOFF_MAX_CALLS (message-calls). Likewise for reductions that find too little data
 * (barrier-calls). */
enum { SLUICE_BACKOFF_MISSES = 8, SLUICE_BACKOFF_MAX_CALLS = 15 };
/* Files that can have a staging log at a time. Each takes a descriptor and LOG_WRITE_BUFFER_BYTES. */
enum { SLUICE_STAGING_MAX_LOGS = 8 };
