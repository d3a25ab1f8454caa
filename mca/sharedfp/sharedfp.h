/* The sharedfp framework: the counter behind a shared file pointer.
 *
 * A counter starts at 0 and only grows. Each rank knows what it has added, so a collective call computes the
 * counter with a sum, and moves the pointer by changing a base that all ranks know. Seeks, views and ordered
 * calls therefore never reach a component, and a component needs no state until its first fetch_add.
 *
 * A component may instead log the writes (append), and apply them at collective calls (merge).
 * The engine serializes the calls for one context; calls for different contexts may be concurrent. */
#pragma once

#include "mca/query.h"
#include "opal/io_batch.h"
#include "opal/reduction.h"

#include <limits.h>
#include <stdatomic.h>

/* What a component can still do after its open has failed, from worst to best. */
typedef enum {
    SLUICE_FALLBACK_NONE,
    SLUICE_FALLBACK_COLLECTIVE_ONLY, /* fetch_add fails */
    SLUICE_FALLBACK_NEEDS_PROGRESS,  /* the engine serves the counter on rank 0, from inside its MPI calls */
} sluice_fallback_t;

/* Valid from start to close. */
typedef struct {
    const struct sluice_sharedfp_services *services;
    const void *mpi_comm; /* points to the file's private MPI_Comm, whose tags below 1000 are free */
    int rank, rank_count, node_count;
    const char *path;                /* absolute */
    int64_t open_id;                 /* the same on all ranks, and unique to this open */
    _Atomic int64_t *shared_counter; /* starts at 0; nullptr unless the query has_shared_memory */
    const sluice_storage_t *storage;
    void *state;                /* state_size zero-initialized bytes */
    sluice_fallback_t fallback; /* open may set it */
    bool is_fallback;           /* every component has failed to open, and this one had the best fallback */
    bool is_left_open;          /* MPI_Finalize closes it, and other ranks may still call fetch_add */
} sluice_sharedfp_context_t;

/* The engine's services, so that a component need not link against MPI. */
typedef struct sluice_sharedfp_services {
    /* Collective. Combines `values`, which may be nullptr, and returns the same status on all ranks. */
    sluice_status_t (*allreduce)(const sluice_sharedfp_context_t *context, sluice_status_t status,
                                 sluice_reduction_t *values);
    /* Collective, from rank 0. */
    sluice_status_t (*broadcast)(const sluice_sharedfp_context_t *context, void *buffer, int size);
    /* Collective. Fails on all ranks unless their locks on the writable `storage` exclude each other. */
    sluice_status_t (*verify_locks)(const sluice_sharedfp_context_t *context,
                                    const sluice_storage_t *storage);
    /* Converts the result of a PMPI call. */
    sluice_status_t (*check_mpi)(int result);
    /* MPI_Finalize calls `hook` first, while it can still communicate. */
    void (*register_finalize_hook)(void (*hook)());
    bool (*has_finalize_begun)();
    /* Whether this rank has a transport to spawned processes. Without one, MPI_Comm_spawn aborts the job. */
    bool (*can_spawn)();
} sluice_sharedfp_services_t;

/* The destination of the next merge: the view, and the shared pointer's position in it. */
typedef struct {
    int64_t position, displacement, filetype_extent;
    sluice_layout_t *filetype_layout; /* nullptr in the default view */
    sluice_layout_t *view_layout;
    sluice_status_t (*write)(void *file, const sluice_batch_t *batch);
    void *file;
} sluice_merge_target_t;

/* The bytes of one write, in the file's representation. Each batch's memory is valid until the next call. */
typedef struct {
    int64_t bytes;
    sluice_status_t (*next)(void *argument, sluice_batch_t *batch);
    void *argument;
} sluice_data_iterator_t;

typedef struct {
    sluice_component_t base;
    size_t state_size;
    bool has_aux_files; /* so no rank may return from MPI_File_close before all have closed the pointer */

    /* Initializes the state, without communication. Optional. */
    sluice_status_t (*start)(sluice_sharedfp_context_t *context);

    /* Collective, and optional. After a failure on any rank, all close and try the next component. If none
     * opens, the one with the best `fallback` is started again with `is_fallback`, and is not opened. */
    sluice_status_t (*open)(sluice_sharedfp_context_t *context);

    /* Atomically adds `increment`, which may be 0. Any thread may call it. */
    sluice_status_t (*fetch_add)(sluice_sharedfp_context_t *context, int64_t increment, int64_t *previous);

    /* Called after every rank's last fetch_add. It must not wait for other ranks: MPI_Finalize calls it for
     * files left open, and no PMPI call works then. Optional. */
    sluice_status_t (*close)(sluice_sharedfp_context_t *context);

    /* Optional: all three or none. `append` replaces fetch_add for a write, logs all of it or nothing, and
     * may be called by any thread. `merge` is collective, fails on all ranks or on none, and returns the
     * bytes of all ranks; a failure keeps the logs. MPI_Finalize calls `merge_independently` instead, on
     * ranks that have appended. */
    sluice_status_t (*append)(sluice_sharedfp_context_t *context, const sluice_merge_target_t *target,
                              const sluice_data_iterator_t *data);
    sluice_status_t (*merge)(sluice_sharedfp_context_t *context, const sluice_merge_target_t *target,
                             int64_t *bytes);
    sluice_status_t (*merge_independently)(sluice_sharedfp_context_t *context,
                                           const sluice_merge_target_t *target);
} sluice_sharedfp_t;

/* Auxiliary files, in the directory of `path`. A read is short only at the end. Removal tolerates a race. */
sluice_status_t sluice_aux_file_format_path(char aux_path[PATH_MAX], const char *path, const char *format,
                                            ...) SLUICE_PRINTF(3, 4);
bool sluice_aux_file_can_create(const char *path);
sluice_status_t sluice_aux_file_write(int fd, const void *buffer, int64_t size, int64_t offset);
sluice_status_t sluice_aux_file_read(int fd, void *buffer, int64_t size, int64_t offset, int64_t *bytes_read);
sluice_status_t sluice_aux_file_remove(const char *aux_path);
