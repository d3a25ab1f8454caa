/* Performance thresholds of the default plan. They affect speed, not correctness. */
#pragma once

#include "opal/common.h"

constexpr int64_t DEFAULT_ALIGNMENT_BYTES = 64 * SLUICE_KIB; /* so that file domains share no page */
constexpr int64_t MIN_TRANSFER_BYTES = SLUICE_MIB; /* per aggregator and round; amortizes a call's latency */
constexpr int64_t TARGET_ROUND_COUNT = 16;         /* the exchange overlaps I/O only across rounds */
/* A large remote access amortizes more aggregators: one for each such amount on a node, up to the maximum. */
constexpr int64_t BYTES_PER_EXTRA_AGGREGATOR = SLUICE_GIB;
constexpr int64_t MAX_EXTRA_AGGREGATORS = 2;
/* Per round of a write. Rounds within a node are cheap, and small buffers stay in the CPU cache. */
constexpr int64_t LOCAL_BYTES_PER_RANK = 64 * SLUICE_KIB;
