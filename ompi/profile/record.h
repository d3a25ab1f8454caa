/* The counters of one process for one path, over all its opens. A record has a fixed size. */
#pragma once

#include "mca/fbtl/request_counts.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    /* Below this are the data access calls, as sums of the flags that follow. */
    SLUICE_OP_SPLIT_END = 16,
    SLUICE_OP_OPEN,
    SLUICE_OP_CLOSE,
    SLUICE_OP_SYNC,
    SLUICE_OP_SET_VIEW,
    SLUICE_OP_RESIZE,
    /* The rest are not MPI calls, but phases of them. */
    SLUICE_OP_INDEPENDENT_IO, /* a rank transfers its own part of a collective call */
    SLUICE_OP_EXCHANGE,       /* two-phase I/O, from the first exchange step to the last */
    SLUICE_OP_AGGREGATOR_IO,  /* within that; from here on, the worker thread may be counting too */
    SLUICE_OP_WORKER_IO,
    SLUICE_OP_WORKER_COLLECTIVE_IO,
    SLUICE_OP_FLUSH, /* of write-behind, inside or outside a file call */
    SLUICE_OP_COUNT
};

enum { SLUICE_OP_WRITE = 1, SLUICE_OP_COLLECTIVE = 2, SLUICE_OP_SHARED = 4, SLUICE_OP_NONBLOCKING = 8 };

/* Class 0 is empty. Class n starts at 4^(n-1) bytes, and the last has no end. */
enum { SLUICE_SIZE_CLASSES = 17 };

/* The counters of one operation in one size class. */
typedef struct {
    _Atomic int64_t calls, bytes;
    _Atomic int64_t next_sample; /* the value of `calls` at which the next call is timed */
    _Atomic int64_t nanoseconds;
    _Atomic int64_t covered_calls;        /* the calls that `nanoseconds` accounts for */
    _Atomic int64_t start_time, end_time; /* of the first timed call, and of the latest */
    _Atomic int64_t op;                   /* set when a call is timed */
} sluice_bin_t;
static_assert(sizeof(sluice_bin_t) == 64, "a bin is found with a shift");

/* Nanoseconds in collective calls: in all, and of that in the file system. */
typedef struct {
    int64_t total, io;
} sluice_collective_time_t;

typedef struct {
    bool is_threaded; /* several of the program's threads may count at once */
    char *path;       /* nullptr in the record that aggregates all files past the limit */

    /* Of the latest open. */
    const char *fs, *fbtl, *fcoll, *sharedfp;
    int rank_count, node_count;
    sluice_traits_t traits;
    int64_t cb_buffer_size;
    bool locks_each_access, has_write_behind;

    const char *_Atomic signature;             /* see client.h; nullptr until a close has read it */
    sluice_request_counts_t request_counts[2]; /* of reads and of writes */
    sluice_collective_time_t reported_time;    /* what coll_timing_info has printed already */
    sluice_bin_t bins[SLUICE_OP_COUNT][SLUICE_SIZE_CLASSES];
} sluice_record_t;

sluice_collective_time_t sluice_record_get_collective_time(const sluice_record_t *record);

/* As a JSON object. */
void sluice_record_print(const sluice_record_t *record, FILE *stream);

/* As a JSON string with one character for each byte: a name need not be UTF-8. */
void sluice_print_json_string(const char *text, FILE *stream);
