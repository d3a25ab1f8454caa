/* The backend of an open file: its descriptor, its fs and fbtl components, its locks and its client cache.
 * Only this directory changes it. */
#pragma once

#include "mca/fbtl/fbtl.h"
#include "mca/fs/fs.h"

#include <pthread.h>

/* How this node identifies a file. */
typedef struct {
    uint64_t device;
    uint64_t inode; /* st_rdev, unless the file is regular */
    uint32_t magic, link_count;
    bool is_regular;
} sluice_file_id_t;

/* lock.c. The fields from `owner` on are valid while the backend holds its inode's mutex. */
typedef struct {
    int node_fd; /* -1 without a node lock */
    sluice_lock_bypass_t atomic_bypass;
    pthread_t owner;
    struct sluice_backend *next_holder;
    int64_t offset, length;
    bool holds_file_lock;
} sluice_lock_state_t;

/* coherence.c, for a file system with an incoherent client cache. */
typedef struct {
    atomic_bool needs_flush;                      /* this node may have dirty data */
    atomic_bool written_since_collective;         /* this rank has written since it last told the others */
    atomic_bool is_size_fetched;                  /* from the server, since the open */
    atomic_int flush_count;                       /* threads that are flushing */
    atomic_uint generation, validated_generation; /* they differ if the cache is stale */

    atomic_bool follows_communication;
    atomic_uint validated_epoch;      /* of sluice_intercept_get_epoch */
    _Atomic int64_t observed_version; /* a hash of the size and the timestamps, with `observation_time` */
    _Atomic int64_t observation_time;
    _Atomic int64_t validated_version; /* the cache is valid while the file has it */
} sluice_cache_state_t;

/* sieve.c. All fields but `is_exclusive` are the same on all ranks. */
typedef struct {
    bool is_enabled;
    bool has_tested_locks, has_locks;
    atomic_bool is_exclusive;
} sluice_sieving_state_t;

typedef struct sluice_backend {
    /* open.c */
    sluice_storage_t storage;
    sluice_file_id_t id;
    const sluice_fbtl_t *fbtl; /* nullptr unless the file is open */
    void *fbtl_state;
    int64_t size_limit; /* RLIMIT_FSIZE at open */
    uint64_t mount_id;  /* unique since boot; 0 if the kernel provides none */
    int permissions;    /* of the file, at open */
    bool locks_each_access;

    sluice_lock_state_t locks;
    sluice_cache_state_t cache;
    sluice_sieving_state_t sieving;
} sluice_backend_t;
