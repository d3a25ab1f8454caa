/* A collective buffer: an aggregator's image of one range of the file, and its I/O. */
#pragma once

#include "ompi/handle/handle.h"
#include "opal/worker.h"

typedef struct {
    sluice_task_t task; /* first, so that a task converts to its buffer */
    sluice_file_t *file;
    const char *call_name;
    char *data;
    uint64_t *coverage;     /* a bit for each byte that a rank has written */
    int64_t round;          /* -1 if it holds nothing */
    int64_t origin;         /* the file offset of data[0] */
    sluice_range_t range;   /* the part that the collective access may touch */
    int64_t valid_bytes;    /* after a read: bytes from the origin that precede the end of the file */
    sluice_status_t status; /* the first failure, which has been reported */
} sluice_collective_buffer_t;

/* These start to read the range, and to write the covered bytes and clear their bits. The task is pending
 * until the worker thread is done. A small transfer, or one without `may_overlap`, completes at once. */
void sluice_collective_buffer_read(sluice_collective_buffer_t *buffer);
void sluice_collective_buffer_write(sluice_collective_buffer_t *buffer, bool may_overlap);
