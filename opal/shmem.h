/* Memory shared by the processes of one user on one node.
 *
 * A segment is a System V one, removed as soon as it is made: Linux still lets others attach, and frees it
 * with its last user. So it has no name, and a killed job leaves nothing. A node allows few segments, so
 * small allocations share one. */
#pragma once

#include "opal/common.h"

/* What another process needs to attach. */
typedef struct {
    int64_t id;
    int64_t cookie; /* distinguishes the segment from one with the same id in another container */
    int64_t offset; /* of the allocation within the segment */
} sluice_shmem_key_t;

/* The memory starts as zeros, aligned to a cache line. Both return nullptr on failure, and so does an attach
 * with the key of a failed create. */
void *sluice_shmem_create(int64_t bytes, sluice_shmem_key_t *key);
void *sluice_shmem_attach(const sluice_shmem_key_t *key);
/* Ignores any other pointer. */
void sluice_shmem_detach(void *memory);

/* A positive number that no other job is likely to generate. */
int64_t sluice_generate_unique_id();
