/* The thresholds of the communication layer. */
#pragma once

/* Contexts that one user communicator keeps: enough for the files that a program has open at once. */
enum { SLUICE_CACHED_CONTEXTS_MAX = 8 };

/* Ranks in one group of the shared-memory allreduce; a power of two. A rank reads (radix - 1) slots at each
 * level, so 256 ranks take 12 reads in 4 levels. */
enum { SLUICE_REDUCE_RADIX = 4 };

/* Iterations of a wait on shared memory. A yield can cost a whole time slice, so a rank spins first, for
 * tens of microseconds. It also makes progress, because its peer may be waiting for one of its messages. */
enum { SLUICE_SPINS_MAX = 1 << 16, SLUICE_SPINS_PER_PROGRESS = 1 << 12, SLUICE_YIELDS_PER_PROGRESS = 16 };
