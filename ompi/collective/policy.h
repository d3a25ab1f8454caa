/* The routing policy of collective calls: whether to use collective buffering (romio_cb_read,
 * romio_cb_write), small-write aggregation or independent I/O. It does not communicate. collective.c takes
 * the routes. */
#pragma once

#include "ompi/handle/handle.h"
#include "ompi/transfer/extent_source.h"

typedef enum {
    SLUICE_ROUTE_START,
    /* Reductions that gather what the next choice needs. */
    SLUICE_ROUTE_SUMMARIZE,
    SLUICE_ROUTE_SUMMARIZE_ON_NODE,
    SLUICE_ROUTE_SCORE,
    /* Transfers. */
    SLUICE_ROUTE_TWO_PHASE,
    SLUICE_ROUTE_SMALL_WRITE_TREE,
    SLUICE_ROUTE_SMALL_WRITE_SHM,
    SLUICE_ROUTE_INDEPENDENT,
    SLUICE_ROUTE_RETRY_INDEPENDENT, /* after the failure of an aggregation that was only an optimization */
    SLUICE_ROUTE_COMPLETE,
} sluice_route_t;

/* Each is set if it holds on any rank. */
enum {
    SLUICE_CB_DISABLED = 1,        /* by a hint, by atomic mode, or by a view that is not monotonic */
    SLUICE_CB_ENABLED = 2,         /* by a hint */
    SLUICE_IS_REMOTE = 4,          /* the file system */
    SLUICE_HAS_WRITTEN = 8,        /* through an incoherent client cache, since the previous summary */
    SLUICE_NOT_INLINED = 16,       /* the summary does not bring all the data to an aggregating rank 0 */
    SLUICE_WRITTEN_BY_ROOT = 32,   /* during the summary */
    SLUICE_IS_DEFERRED = 64,       /* a write that waits for the aggregation score */
    SLUICE_LACKS_BUFFERS = 128,    /* for two-phase I/O */
    SLUICE_HAS_TARGET_LOCKS = 256, /* see sluice_access_pattern_t */
    SLUICE_MAY_SIEVE = 512,
    SLUICE_HAS_OTHER_WRITERS = 1024, /* another open, thread or request may write during the call */
    SLUICE_USES_DIRECT_IO = 2048,
    SLUICE_NEEDS_FLUSH = 4096, /* each rank that writes must then flush its client cache */
};

/* One collective call, and what its ranks know so far. */
typedef struct {
    sluice_file_t *file;
    sluice_extent_source_t source;
    sluice_batch_t batch; /* this rank's data in the current step */
    bool is_blocking;
    sluice_route_t last_step;
    sluice_status_t status;
    /* The results of the last reduction, which are the same on all ranks. */
    sluice_access_pattern_t
        pattern; /* of the current batches; on one node, of those in the small-write slots */
    int64_t flags, cb_buffer_size, max_extent, score;
} sluice_collective_t;

/* Chooses the next step of a collective call. The result is the same on all ranks. */
sluice_route_t sluice_choose_collective_route(const sluice_collective_t *call);

/* The fcoll component's plan for call->pattern, within its limits. */
sluice_plan_t sluice_get_plan(const sluice_collective_t *call);
/* Whether the holes are so short that aggregators should transfer them, if they may. */
bool sluice_has_short_holes(const sluice_access_pattern_t *pattern);
/* Whether two-phase I/O is faster than independent I/O. `max_extent` is io_ompio_two_phase_max_extent. */
bool sluice_should_aggregate(const sluice_access_pattern_t *pattern, int64_t max_extent);

/* Whether the file's collective calls start with a summary. The result is the same on all ranks. */
static inline bool sluice_has_planner(const sluice_file_t *file)
{
    return file->fcoll->plan && file->comm->rank_count > 1;
}

/* For a cb_buffer_size of B bytes, each of an aggregator's two collective buffers has B/4. */
static inline int64_t sluice_get_collective_buffer_size(int64_t cb_buffer_size)
{
    return sluice_divide_up(cb_buffer_size, 4);
}

/* ---- One rank's input to that choice. `batch` is all that it has left. ---- */

/* Whether the file's mode and hints, and the batch, let another rank transfer it. */
bool sluice_may_aggregate(const sluice_file_t *file, const sluice_batch_t *batch);
/* Whether it is a write for which the file's nodes would revoke each other's locks. */
static inline bool sluice_has_target_locks(const sluice_file_t *file, const sluice_batch_t *batch)
{
    return batch->is_write && file->backend.storage.traits.has_target_locks && file->comm->node_count > 1;
}
/* Estimates the requests that independent I/O would make. */
int64_t sluice_count_requests(const sluice_file_t *file, const sluice_batch_t *batch);
/* Whether the rank would not gain from aggregation even if all ranks were like it. It may then transfer its
 * data before the summary. If all do, that summary is the call's only communication. */
bool sluice_prefers_independent_io(const sluice_file_t *file, const sluice_batch_t *batch);
/* Whether rank 0 may write it, through either transport. */
bool sluice_is_small_write(const sluice_file_t *file, const sluice_batch_t *batch);
/* On one node: whether that is faster. An append takes the inode lock, and an overwrite a call per extent. */
bool sluice_is_slow_independently(const sluice_batch_t *batch, int64_t file_size, bool is_backing_off);
/* On one node: whether a write should wait for the aggregation score. */
bool sluice_should_defer(const sluice_batch_t *batch);
/* Its term of that score. `probe` is the part of it that the fbtl may examine. */
int sluice_get_aggregation_score(const sluice_file_t *file, const sluice_batch_t *batch,
                                 const sluice_batch_t *probe);
