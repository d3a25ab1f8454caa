/* The thresholds of the sharedfp components and of their logs. */
#pragma once

#include "opal/common.h"

/* Bytes. A log record that fits the write buffer takes one system call. */
constexpr int64_t LOG_WRITE_BUFFER_BYTES = 256 * SLUICE_KIB;
/* Bytes. The logs of a set divide the total, which bounds a merge's memory. Each log gets at least a page,
 * and no more than amortizes the open() of a refill. */
constexpr int64_t LOG_READ_BUFFER_TOTAL_BYTES = 8 * SLUICE_MIB;
constexpr int64_t LOG_READ_BUFFER_MIN_BYTES = 4 * SLUICE_KIB;
constexpr int64_t LOG_READ_BUFFER_MAX_BYTES = 256 * SLUICE_KIB;
/* Bytes. A merge coalesces short records into writes of this size. */
constexpr int64_t LOG_MERGE_BUFFER_BYTES = SLUICE_MIB;

/* The retransmission interval of messages doubles between these, to relieve an overloaded server. */
constexpr int RETRANSMIT_MIN_MS = 8;
constexpr int RETRANSMIT_MAX_MS = 512;
/* These are short because a blocked port delays the open, and a lost detach reply delays MPI_Finalize. */
constexpr int PROBE_TIMEOUT_MS = 3'000;
constexpr int DETACH_TIMEOUT_MS = 10'000;
/* A peer is considered dead after this time without a datagram. It is long because that fails the call. */
constexpr int PEER_TIMEOUT_MS = 600'000;
/* Counter servers that one process can use at a time. It bounds the client table and its descriptors. */
constexpr int MAX_CLIENTS = 256;
/* About 10,000 requests, for a burst from all ranks. net.core.rmem_max may reduce it. */
constexpr int SERVER_SOCKET_BUFFER_BYTES = 4 * SLUICE_MIB;
/* The shortest time slice that Linux accepts, so that the server thread preempts a rank that computes. */
constexpr int SERVER_TIME_SLICE_NS = 100'000;
/* How often exit() checks whether all clients have detached, which bounds the delay that it adds. */
constexpr int DETACH_POLL_INTERVAL_MS = 1;

/* The addproc helper spins after a request, since requests come in bursts. It then sleeps for a fraction of
 * its idle time, up to a maximum that bounds the latency of the next request. */
constexpr double HELPER_SPIN_SECONDS = 1e-3;
constexpr double HELPER_SLEEP_FRACTION = 0.125;
constexpr double HELPER_SLEEP_MAX_SECONDS = 4e-3;
