/* What a component knows about a file when it is queried. */
#pragma once

#include "mca/component_export.h"
#include "opal/hints.h"

/* The behaviour of a file system. The fs component fills this in. */
typedef struct {
    bool is_local;             /* this node's page cache is the file, so it may be mapped */
    bool is_in_memory;         /* and no device backs it */
    bool has_incoherent_cache; /* a client keeps stale data and delays writes until invalidated or flushed */
    bool has_posix_locks_only; /* it lacks open file description locks */
    bool needs_access_locks;   /* while the file is writable, every access takes a lock */
    bool lacks_global_locks;   /* on this mount, locks are refused or do not exclude all ranks */
    bool uses_direct_io;       /* the file's own descriptor has O_DIRECT */
    bool has_target_locks;     /* nodes that write stripes with the same index revoke each other's lock */
    int64_t stripe_size, stripe_count; /* 0 if there are no stripes, or they are unknown */
} sluice_traits_t;

/* A range of a file that has one striping. Stripes are numbered from the start of the file. */
typedef struct {
    int64_t start, end;
    int64_t stripe_size, stripe_count;
} sluice_region_t;

/* A file that is open in this process. */
typedef struct {
    int fd;
    bool is_readable, is_writable; /* the descriptor, which may allow more than the access mode */
    /* The size at open, or less after MPI_File_set_size. With an incoherent cache, it may be stale. */
    int64_t size_at_open;
    sluice_traits_t traits;
    const sluice_hints_t *hints;
    const struct sluice_fs *fs;                   /* nullptr selects the POSIX default of every operation */
    struct sluice_request_counts *request_counts; /* of reads and of writes; nullptr without a profile */
} sluice_storage_t;

/* Components are selected in the order fs, fbtl, fcoll, sharedfp. Each sees the earlier results. */
typedef struct sluice_query {
    const char *path; /* without a prefix such as "ufs:" */
    const sluice_hints_t *hints;
    int rank_count, node_count;
    bool has_shared_memory;      /* all ranks have attached one segment */
    uint32_t magic;              /* statfs type of the file, or else of its nearest ancestor; 0 if unknown */
    sluice_storage_t storage;    /* after fs */
    bool has_fast_noncontiguous; /* after fbtl: see sluice_fbtl_t */
    const struct sluice_sharedfp_services *services; /* for sharedfp */
} sluice_query_t;
