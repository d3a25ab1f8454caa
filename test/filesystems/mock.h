/*
 * A mock of Lustre, GPFS and NFS at the system call boundary, preloaded into test/suite. Data is stored in
 * ordinary files. The mock emulates the calls specific to those file systems, and records the requests to one
 * file.
 */
#ifndef TEST_MOCK_H
#define TEST_MOCK_H

#include "test/filesystems/lov.h"

#define MOCK_FILE "mocked"
#define MOCK_LAYOUT_FILE "mocked.lov" /* stores the layout for all ranks: an array of struct lov */

enum { LUSTRE = 0x0bd00bd0, GPFS = 0x47504653, NFS = 0x6969, FUSE = 0x65735546, BEEGFS = 0x19830326 };
enum { CEPHFS = 0x00c36400, WEKAFS = 0x18031977 };
enum { POOL_OST_COUNT = 3 }; /* in every pool */
enum { OST_COUNT = 12, DEFAULT_STRIPE_SIZE = 2 << 20, DEFAULT_STRIPE_COUNT = 1, MAX_REQUESTS = 1024 };

struct mount {
    uint32_t magic; /* 0 disables the mock */
    long block_size;
    const char *options;
    const char *type;             /* in the mount table; "mock" if null */
    int layout_error, lock_error; /* if nonzero, the errno with which these calls fail */
    bool has_negative_dentry;     /* lookups fail until the directory is revalidated */
    bool ignores_locks;           /* every lock is granted, as with node-local locks and one rank per node */
    bool lacks_fallocate;
    struct lov directory_layout[LOV_MAX_COMPONENTS]; /* of the working directory; empty if it has none */
    const char *ceph_layout;                         /* the xattr ceph.file.layout */
    int inode_offset; /* added to inode numbers, as by a FUSE daemon that assigns its own */
};

struct request {
    int64_t offset, length;
    bool is_write, is_locked; /* covered by a lock of a sufficient type */
    bool is_direct;           /* with O_DIRECT */
    bool has_shared_lock;
};

/* The mock library exports an instance of this as `mock`. */
struct mock {
    struct mount mount;
    int set_layout_count, create_count, posix_lock_count, ofd_lock_count, whole_file_lock_count,
        revalidation_count, sync_count;
    int drop_count;     /* POSIX_FADV_DONTNEED */
    int ofd_call_count; /* F_OFD_SETLK, F_OFD_SETLKW and F_OFD_GETLK, on any descriptor */
    int first_target,
        listed_target_count; /* of the latest layout request; -1 and 0 leave them to the server */
    int parent_revalidation_count, statfs_count;
    bool is_opened_direct; /* open() had O_DIRECT */
    int request_count;
    struct request requests[MAX_REQUESTS];
};

#endif
