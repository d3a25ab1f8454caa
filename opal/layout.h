/* A layout maps the bytes of a stream to offsets, in memory or in a file.
 *
 * It is a tree with one kind of node: a list of parts, repeated `count` times at `stride`. A part is an
 * extent or another layout. So a layout's size is that of the datatype's description, whatever it covers.
 * A *position* counts bytes of the stream; an *offset* is a byte's address or file offset.
 *
 * Layouts never change, and are shared between threads by reference count. */
#pragma once

#include "opal/status.h"

#include <stdatomic.h>

enum { SLUICE_LAYOUT_DEPTH_MAX = 128 };

typedef struct sluice_layout sluice_layout_t;

typedef struct {
    int64_t offset;
    int64_t position;       /* of the part's first byte, within one repeat */
    sluice_layout_t *child; /* nullptr for an extent of bytes */
} sluice_part_t;

struct sluice_layout {
    int64_t count, stride;
    int64_t part_count;
    sluice_part_t *parts; /* has one more entry, whose position is the size of one repeat */
    const void *tag;      /* the extents' basic type, if needed; different tags never merge */
    int64_t size;         /* bytes in the stream */
    int64_t start, end;   /* the lowest offset, and one past the highest */
    int64_t extent_count;
    int depth;         /* 1 if all parts are extents */
    bool is_monotonic; /* each byte lies after the one before */
    atomic_int references;
};

/* One extent of SLUICE_OFFSET_MAX bytes from offset 0. */
extern sluice_layout_t sluice_layout_flat;

/* Collects the parts of a new layout. Initialize it with {}. sluice_builder_finish returns any failure. */
typedef struct {
    sluice_part_t *parts;
    int64_t count, capacity, size;
    int64_t extent_end; /* where the last part ends, if it is an extent */
    const void *tag;
    sluice_status_t status;
} sluice_builder_t;

/* Avoids reallocation, where the number of parts is known. */
void sluice_builder_reserve(sluice_builder_t *builder, int64_t parts);
void sluice_builder_add_extent(sluice_builder_t *builder, int64_t offset, int64_t length);
/* Adds `count` copies of `child`, `stride` apart. The caller keeps its own reference. */
void sluice_builder_add(sluice_builder_t *builder, int64_t offset, sluice_layout_t *child, int64_t count,
                        int64_t stride);
sluice_status_t sluice_builder_finish(sluice_builder_t *builder, sluice_layout_t **layout);

sluice_status_t sluice_layout_repeat(sluice_layout_t *child, int64_t count, int64_t stride,
                                     sluice_layout_t **layout);
/* Repeats `child` up to SLUICE_OFFSET_MAX: the layout of a file view, or of a buffer of any count. */
sluice_status_t sluice_layout_tile(sluice_layout_t *child, int64_t stride, sluice_layout_t **layout);

/* Makes a layout, without allocation, of `count` extents that the caller owns. `parts` has one more entry,
 * with their total size. The layout must not be retained or released. */
void sluice_layout_init_extents(sluice_layout_t *layout, sluice_part_t *parts, int64_t count);

sluice_layout_t *sluice_layout_retain(sluice_layout_t *layout);
void sluice_layout_release(sluice_layout_t *layout);

static inline int64_t sluice_layout_get_repeat_size(const sluice_layout_t *layout)
{
    return layout->parts[layout->part_count].position;
}

static inline bool sluice_layout_is_contiguous(const sluice_layout_t *layout)
{
    return layout->count == 1 && layout->part_count == 1 && layout->depth == 1;
}

static inline int64_t sluice_layout_get_mean_length(const sluice_layout_t *layout)
{
    return layout->extent_count > 1 ? layout->size / layout->extent_count : sluice_max(layout->size, 1);
}
