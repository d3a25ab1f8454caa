/* The thresholds of opal/. */
#pragma once

#include "opal/common.h"

/* Bytes. A shorter extent has too few whole cache lines to gain from non-temporal stores, unless at least
 * GATHER_MIN_COUNT extents of GATHER_MIN_BYTES, at a constant stride, are gathered into one. */
enum { SLUICE_NONTEMPORAL_MIN_BYTES = 512, SLUICE_GATHER_MIN_BYTES = 96, SLUICE_GATHER_MIN_COUNT = 8 };
/* Bytes. From this length, the slowdown of 4K aliasing exceeds the cost of testing for it. */
enum { SLUICE_ALIASING_MIN_BYTES = 2048 };
/* Bytes. A copy that visits its data more than once works on this much at a time, which fits the L1 cache. */
enum { SLUICE_COPY_CHUNK_BYTES = 8192 };
/* Repeats of a list that amortize one strided copy for each of its parts. */
enum { SLUICE_COLUMN_MIN_REPEATS = 4 };
/* Bytes. Up to these means, two layouts' unequal extents are copied faster via a buffer than in fragments. */
enum { SLUICE_REPACK_SHORTER_MAX_BYTES = 256, SLUICE_REPACK_LONGER_MAX_BYTES = 1024 };

/* Parts. A list of up to this length is copied into its parent, as a flatter tree is traversed faster. */
enum { SLUICE_INLINE_MAX_PARTS = 32 };
/* Levels, parts. A type built one member at a time would gain a level for each, so a deep list is merged into
 * its parent. The limit on parts keeps a type that doubles at each level small. */
enum { SLUICE_MERGE_MIN_DEPTH = 16, SLUICE_MERGE_MAX_PARTS = 1024 };

/* Bytes of the segment that small shared allocations use, since a node allows few segments. */
constexpr int64_t SLUICE_ARENA_BYTES = SLUICE_MIB;
/* Nanoseconds that a poller sleeps for the worker thread, which bounds the delay of MPI's progress. */
enum { SLUICE_WORKER_SLEEP_NS = 300'000 };
/* Edits. A name at a greater distance is more likely another name than a typing error. */
enum { SLUICE_SUGGESTION_MAX_DISTANCE = 2 };
