/* A batch describes one transfer between memory and a file, without listing its extents. */
#pragma once

#include "opal/stream.h"

/* The file offsets from `start` up to, but not including, `end`. */
typedef struct {
    int64_t start, end;
} sluice_range_t;

/* The next `bytes` of two streams. The file's stream is monotonic, unless stated otherwise. */
typedef struct {
    bool is_write;
    sluice_stream_t file, memory;
    int64_t bytes;
    int64_t bytes_after; /* further bytes of the file's stream that the caller will transfer next */
    int peer_count;   /* other ranks in the same call, if their bytes are known to fill every hole; else 0 */
    int bytes_before; /* earlier bytes of the file's stream that the same call transfers, up to 1 GiB */
} sluice_batch_t;

static inline int64_t sluice_range_get_length(sluice_range_t range)
{
    return range.end - range.start;
}

static inline int64_t sluice_batch_get_start(const sluice_batch_t *batch)
{
    return sluice_stream_get_offset(&batch->file, 0);
}

static inline int64_t sluice_batch_get_end(const sluice_batch_t *batch)
{
    return sluice_stream_get_offset(&batch->file, batch->bytes - 1) + 1;
}

/* Returns {0, 0} if the batch is empty or its file stream is not monotonic. */
static inline sluice_range_t sluice_batch_get_range(const sluice_batch_t *batch)
{
    if (batch->bytes == 0 || !batch->file.layout->is_monotonic)
        return (sluice_range_t){0, 0};
    return (sluice_range_t){sluice_batch_get_start(batch), sluice_batch_get_end(batch)};
}

/* Estimates the number of extents in the file, from the layout's mean extent length. */
static inline int64_t sluice_batch_count_extents(const sluice_batch_t *batch)
{
    if (batch->file.layout->extent_count == 1)
        return 1;
    return sluice_divide_up(batch->bytes, sluice_layout_get_mean_length(batch->file.layout));
}

/* Returns the batch without its first `bytes`. */
static inline sluice_batch_t sluice_batch_skip(const sluice_batch_t *batch, int64_t bytes)
{
    return (sluice_batch_t){batch->is_write,
                            sluice_stream_skip(batch->file, bytes),
                            sluice_stream_skip(batch->memory, bytes),
                            batch->bytes - bytes,
                            batch->bytes_after,
                            batch->peer_count,
                            (int)sluice_min(batch->bytes_before + bytes, SLUICE_GIB)};
}

/* Moves the bytes at or past the file offset `end` from the batch to its `bytes_after`. */
static inline void sluice_batch_truncate(sluice_batch_t *batch, int64_t end)
{
    int64_t total_bytes = batch->bytes + batch->bytes_after;
    batch->bytes = sluice_stream_count_below(&batch->file, batch->bytes, end);
    batch->bytes_after = total_bytes - batch->bytes;
}
