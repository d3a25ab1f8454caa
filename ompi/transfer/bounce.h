/* A bounce buffer stands in for a user's buffer in GPU memory, and holds part of its stream, packed. It has
 * two halves: the GPU copies to or from one while the file's data passes through the other. Its memory comes
 * from a bounded pool of pinned buffers. */
#pragma once

#include "opal/io_batch.h"

typedef struct sluice_bounce sluice_bounce_t;

/* Packed bytes of the user's stream. */
typedef struct {
    char *data;
    int64_t size;
} sluice_packed_t;

/* Sets `*bounce` if any of the stream's `bytes` are in GPU memory, also on failure. The stream's position is
 * 0. The copies follow the GPU work that precedes this call. */
sluice_status_t sluice_bounce_create(const sluice_stream_t *stream, int64_t bytes, bool is_write,
                                     sluice_bounce_t **bounce);
void sluice_bounce_free(sluice_bounce_t *bounce);

/* For a write: returns the bytes from `position`, at least `min_bytes` unless the stream ends first, and
 * prefetches those that follow. For a read: returns free space. Either is valid until the next call. */
sluice_status_t sluice_bounce_load(sluice_bounce_t *bounce, int64_t position, int64_t min_bytes,
                                   sluice_packed_t *packed);
/* For a read: starts to copy the first `bytes` of that space to `position`. */
sluice_status_t sluice_bounce_store(sluice_bounce_t *bounce, int64_t position, int64_t bytes);
/* For a read: waits until all stored bytes are in the user's buffer. */
sluice_status_t sluice_bounce_flush(sluice_bounce_t *bounce);

/* Waits for all copies, and returns the memory to the pool until the next load. Returns the position of the
 * first stored byte that has failed to reach the user's buffer, or INT64_MAX. */
int64_t sluice_bounce_suspend(sluice_bounce_t *bounce);
