/* The fault injector, preloaded into test/suite. It fails only calls that Sluice's own libraries make. */
#ifndef TEST_SHIM_H
#define TEST_SHIM_H

#include <stdint.h>

enum call_kind {
    OPENS = 1 << 0,      /* open, dup */
    CLOSES = 1 << 1,     /* the descriptor is closed despite the error, as on Linux */
    READS = 1 << 2,      /* pread, preadv */
    WRITES = 1 << 3,     /* pwrite, pwritev, write */
    RESIZES = 1 << 4,    /* fallocate, ftruncate */
    SYNCS = 1 << 5,      /* fsync, fdatasync */
    QUERIES = 1 << 6,    /* fstat, fstatfs, lseek, and fcntl except for locks */
    LOCKS = 1 << 7,      /* fcntl that acquires a lock */
    MAPPINGS = 1 << 8,   /* mmap, madvise, shmget, shmat */
    MEMORY = 1 << 9,     /* the malloc family, pthread_create */
    GPU_CALLS = 1 << 10, /* those of the GPU driver's test double */
};

/* A value for fault.error that makes the call transfer half of its bytes. */
enum { SHORT_TRANSFER = -1 };

struct fault {
    unsigned kinds;
    int error;
    long nth;        /* the 1-based index of the failing call among those of these kinds */
    bool persistent; /* all later calls fail too */
};

struct fault_report {
    const char *call; /* the name of the first call that failed, or nullptr */
    int leak_count;   /* blocks that Sluice allocated since start() and has not freed */
};

/* The shim exports an instance of this as `fault_shim`. */
struct fault_shim {
    void (*start)(struct fault fault);
    struct fault_report (*stop)();
    bool (*should_fail_gpu_call)(const char *name, uintptr_t caller);
};

#endif
