/* Detects ranks that have opened different files in one MPI_File_open. */
#pragma once

#include "ompi/comm/context.h"
#include "ompi/storage/backend.h"

#include <limits.h>

/* A positive number. Ranks with equal keys have the same file. Ranks with different keys may still have, and
 * need sluice_check_identity. Makes no system call, except once in a process. */
int64_t sluice_get_identity_key(const sluice_comm_t *comm, const sluice_backend_t *backend, const char *path);

typedef struct {
    sluice_file_id_t id;
    int64_t boot_id;
    bool is_node_local;
    char path[PATH_MAX]; /* without symbolic links; empty if unknown */
} sluice_identity_t;

/* Collective. Gives all ranks the identity of rank 0's file. */
sluice_status_t sluice_broadcast_identity(const sluice_comm_t *comm, const sluice_backend_t *backend,
                                          sluice_identity_t *root);

/* Fails with SLUICE_ERR_NOT_SAME if this rank's file is provably not `root`. */
sluice_status_t sluice_check_identity(const sluice_comm_t *comm, const sluice_backend_t *backend,
                                      const sluice_identity_t *root);
