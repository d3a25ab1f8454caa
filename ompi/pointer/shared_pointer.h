/* The shared file pointer, above any sharedfp component. Positions are in bytes of the view. */
#pragma once

#include "mca/sharedfp/sharedfp.h"
#include "ompi/transfer/access.h"
#include "opal/framework.h"

/* The pointer is at `base` plus the component's counter. */
typedef struct sluice_shared_pointer {
    sluice_sharedfp_context_t context; /* first, so that the services can find the rest */
    sluice_comm_t *comm;
    const sluice_sharedfp_t *component;
    struct sluice_host_counter *fallback_counter; /* replaces the component's fetch_add */
    int64_t base;
    _Atomic int64_t bytes_added; /* to the counter, by this rank */
    atomic_bool has_appended;    /* on this rank, since the last merge */
    bool is_threaded;            /* on some rank, threads may call concurrently */
    pthread_mutex_t mutex;       /* recursive */
} sluice_shared_pointer_t;

extern const sluice_sharedfp_services_t sluice_sharedfp_services;

/* ---- Local ---- */

/* Starts the component that rank 0 has selected, with the pointer at `position`. */
sluice_status_t sluice_shared_pointer_start(sluice_file_t *file, int64_t component_id, int64_t position);
/* With `is_left_open`, MPI_Finalize is closing the file. */
sluice_status_t sluice_shared_pointer_close(sluice_file_t *file, bool is_left_open);

/* Advances the pointer by `bytes`, which may be 0, and returns its previous position. */
sluice_status_t sluice_shared_pointer_reserve(sluice_file_t *file, int64_t bytes, int64_t *position);
/* Passes a whole write to a component that has `append`. */
sluice_status_t sluice_shared_pointer_append(sluice_access_t *access);
/* Merges this rank's appended writes, when MPI can no longer communicate. */
sluice_status_t sluice_shared_pointer_merge_independently(sluice_file_t *file);
/* Returns `status`. */
sluice_status_t sluice_shared_pointer_unlock(sluice_file_t *file, sluice_status_t status);

/* ---- Collective. A `status` is this rank's, and the result is that of all ranks. ---- */

/* After all have started. If the component cannot open, those after it in rank 0's `ranking` are tried. */
sluice_status_t sluice_shared_pointer_open(sluice_file_t *file, const sluice_ranking_t *ranking,
                                           bool is_threaded);
/* Excludes this rank's other threads, until sluice_shared_pointer_unlock. */
sluice_status_t sluice_shared_pointer_lock(sluice_file_t *file);
/* Writes to the file what the component has logged. */
sluice_status_t sluice_shared_pointer_merge(sluice_file_t *file);
/* Returns the position, after a merge. It also reduces `values`, and uses their sum[0]. */
sluice_status_t sluice_shared_pointer_get_position(sluice_file_t *file, sluice_status_t status,
                                                   sluice_reduction_t *values, int64_t *position);
/* Moves the pointer. It does not communicate, but all ranks must pass the same `bytes`. */
void sluice_shared_pointer_move(sluice_file_t *file, int64_t bytes);
/* Reserves `bytes` for each rank, in rank order. */
sluice_status_t sluice_shared_pointer_reserve_ordered(sluice_file_t *file, sluice_status_t status,
                                                      int64_t bytes, int64_t *position);
