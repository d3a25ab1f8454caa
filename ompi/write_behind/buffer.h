/* The write-behind buffer: the extents that a process has written to all its files, in one mapping. Data
 * grows from the bottom in the order of the writes, and the index from the top. No function allocates memory
 * after sluice_write_buffer_create, so that a flush cannot fail for lack of it. */
#pragma once

#include "opal/io_batch.h"

/* Its address identifies a file. The index is sorted by `id`, so removing the highest first moves no extent.
 */
typedef struct {
    int64_t id;
} sluice_buffer_owner_t;

typedef struct {
    const sluice_buffer_owner_t *owner;
    int64_t offset;
    uint64_t position : 40, length : 24; /* in the data; a higher position is a later write */
} sluice_buffered_extent_t;

typedef struct {
    sluice_part_t *parts; /* the start of the mapping: the layouts of a sweep's batch */
    int64_t size, batch_extents;
    char *data;
    int64_t data_bytes;
    sluice_buffered_extent_t *index; /* extent i is index[-i] */
    int64_t extent_count;
    int64_t sorted_count; /* the first extents, which are ordered by owner and offset */
    bool may_overlap;     /* an extent has started before the end of the previous one */
} sluice_write_buffer_t;

sluice_status_t sluice_write_buffer_create(sluice_write_buffer_t *buffer, int64_t size);
void sluice_write_buffer_destroy(sluice_write_buffer_t *buffer);

/* Copies a prefix of a write, whose file stream need not be monotonic, and returns its length. That is not 0
 * if the buffer is empty. It extends `*range` to those bytes, which it ignores if that is empty. */
int64_t sluice_write_buffer_append(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner,
                                   const sluice_batch_t *batch, sluice_range_t *range);
/* Removes the extents of `owner`. The data's space is reused once no extent is left. */
void sluice_write_buffer_remove(sluice_write_buffer_t *buffer, const sluice_buffer_owner_t *owner);
/* The owner whose removal moves no other extent. The buffer must not be empty. */
const sluice_buffer_owner_t *sluice_write_buffer_get_last_owner(sluice_write_buffer_t *buffer);

/* An iterator over the bytes of one owner, in the order of their offsets. Where extents overlap, the latest
 * write is returned. A buffer has one sweep at a time, and must not change during it. */
typedef struct {
    const sluice_write_buffer_t *buffer;
    int64_t next_index, end_index;
    int64_t offset;    /* all bytes below it have been returned */
    int64_t heap_size; /* extents that start at or below `offset`, with the latest write at the root */
    sluice_layout_t file_layout, memory_layout;
} sluice_sweep_t;

void sluice_sweep_start(sluice_sweep_t *sweep, sluice_write_buffer_t *buffer,
                        const sluice_buffer_owner_t *owner);
/* Sets `*batch`, which is valid until the next call and empty at the end. Returns false if it is the last. */
bool sluice_sweep_next(sluice_sweep_t *sweep, sluice_batch_t *batch);
