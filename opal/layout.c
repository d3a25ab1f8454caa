/* Builds layouts, in their simplest form: adjacent extents merge, and so do repeats of repeats. */
#include "opal/layout.h"

#include "opal/tuning.h"

#include <stdlib.h>

sluice_layout_t sluice_layout_flat = {
    .count = 1,
    .part_count = 1,
    .parts = (sluice_part_t[]){{}, {.position = SLUICE_OFFSET_MAX}},
    .size = SLUICE_OFFSET_MAX,
    .end = SLUICE_OFFSET_MAX,
    .extent_count = 1,
    .depth = 1,
    .is_monotonic = true,
};

sluice_layout_t *sluice_layout_retain(sluice_layout_t *layout)
{
    if (layout != &sluice_layout_flat)
        atomic_fetch_add(&layout->references, 1);
    return layout;
}

static void free_parts(sluice_part_t *parts, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (parts[i].child)
            sluice_layout_release(parts[i].child);
    free(parts);
}

void sluice_layout_release(sluice_layout_t *layout)
{
    if (!layout || layout == &sluice_layout_flat || atomic_fetch_sub(&layout->references, 1) > 1)
        return;
    free_parts(layout->parts, layout->depth > 1 ? layout->part_count : 0);
    free(layout);
}

static bool is_in_range(__int128 value)
{
    return value >= -SLUICE_OFFSET_MAX && value <= SLUICE_OFFSET_MAX;
}

static sluice_status_t fail_overflow()
{
    return sluice_fail(SLUICE_ERR_TYPE, "datatype has a size or displacement beyond 2^62 bytes");
}

void sluice_builder_reserve(sluice_builder_t *builder, int64_t parts)
{
    if (builder->status || parts < builder->capacity)
        return;
    sluice_part_t *grown = realloc(builder->parts, (size_t)(parts + 1) * sizeof *grown);
    if (!grown) {
        builder->status = sluice_fail_memory();
        return;
    }
    builder->parts = grown;
    builder->capacity = parts + 1;
}

static inline void append_part(sluice_builder_t *builder, int64_t offset, int64_t size,
                               sluice_layout_t *child)
{
    if (!is_in_range(offset) || size > SLUICE_OFFSET_MAX - builder->size)
        builder->status = fail_overflow();
    if (builder->count + 1 >= builder->capacity)
        sluice_builder_reserve(builder, 2 * builder->count + 1);
    if (builder->status)
        return;
    bool is_adjacent = !child && builder->count > 0 && offset == builder->extent_end;
    if (!is_adjacent)
        builder->parts[builder->count++] =
            (sluice_part_t){offset, builder->size, child ? sluice_layout_retain(child) : nullptr};
    builder->size += size;
    builder->extent_end = child ? INT64_MIN : offset + size;
}

void sluice_builder_add_extent(sluice_builder_t *builder, int64_t offset, int64_t length)
{
    if (length > 0)
        append_part(builder, offset, length, nullptr);
}

/* Completes a layout's summary of one repeat. */
static sluice_status_t measure_parts(sluice_layout_t *layout)
{
    int64_t start = INT64_MAX, end = INT64_MIN, extent_count = 0;
    bool is_monotonic = true;
    for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++) {
        const sluice_layout_t *child = part->child;
        int64_t part_start = part->offset + (child ? child->start : 0);
        int64_t part_end = part->offset + (child ? child->end : part[1].position - part->position);
        is_monotonic &= part_start >= end && (!child || child->is_monotonic);
        start = sluice_min(start, part_start);
        end = sluice_max(end, part_end);
        extent_count += child ? child->extent_count : 1;
        if (child && child->depth >= layout->depth)
            layout->depth = child->depth + 1;
    }
    layout->start = extent_count ? start : 0;
    layout->end = extent_count ? end : 0;
    layout->extent_count = extent_count;
    layout->is_monotonic = is_monotonic;
    if (layout->depth > SLUICE_LAYOUT_DEPTH_MAX)
        return sluice_fail(SLUICE_ERR_TYPE, "datatype depth exceeds %d", SLUICE_LAYOUT_DEPTH_MAX);
    return SLUICE_OK;
}

/* Extends the summary to all repeats. */
static sluice_status_t measure_repeats(sluice_layout_t *layout)
{
    __int128 size = (__int128)layout->count * sluice_layout_get_repeat_size(layout);
    __int128 last_offset = (__int128)(layout->count - 1) * layout->stride;
    __int128 start = layout->start + (last_offset < 0 ? last_offset : 0);
    __int128 end = layout->end + (last_offset > 0 ? last_offset : 0);
    if (!is_in_range(size) || !is_in_range(start) || !is_in_range(end))
        return fail_overflow();
    layout->is_monotonic &= layout->count == 1 || layout->stride >= layout->end - layout->start;
    layout->size = (int64_t)size;
    layout->start = (int64_t)start;
    layout->end = (int64_t)end;
    layout->extent_count *= layout->count;
    return SLUICE_OK;
}

void sluice_layout_init_extents(sluice_layout_t *layout, sluice_part_t *parts, int64_t count)
{
    *layout = (sluice_layout_t){1, 0, count, parts, .size = parts[count].position, .depth = 1};
    (void)measure_parts(layout); /* only the depth can fail */
}

static sluice_status_t create_layout(sluice_builder_t *builder, int64_t count, int64_t stride,
                                     sluice_layout_t **out)
{
    sluice_builder_reserve(builder, builder->count);
    sluice_layout_t *layout = builder->status ? nullptr : malloc(sizeof *layout);
    if (!layout) {
        free_parts(builder->parts, builder->count);
        return builder->status ? builder->status : sluice_fail_memory();
    }
    builder->parts[builder->count] = (sluice_part_t){.position = builder->size};
    *layout = (sluice_layout_t){.count = count,
                                .stride = stride,
                                .part_count = builder->count,
                                .parts = builder->parts,
                                .tag = builder->tag,
                                .depth = 1,
                                .references = 1};
    sluice_status_t status = measure_parts(layout);
    if (!status)
        status = measure_repeats(layout);
    if (status)
        sluice_layout_release(layout);
    else
        *out = layout;
    return status;
}

/* Adds the parts of one repeat of `layout`, shifted by `offset`. */
static void copy_parts(sluice_builder_t *builder, const sluice_layout_t *layout, int64_t offset)
{
    builder->tag = layout->tag;
    for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++)
        append_part(builder, offset + part->offset, part[1].position - part->position, part->child);
}

sluice_status_t sluice_builder_finish(sluice_builder_t *builder, sluice_layout_t **layout)
{
    sluice_layout_t *sole_child = !builder->status && builder->count == 1 ? builder->parts[0].child : nullptr;
    if (!sole_child || (sole_child->part_count > SLUICE_INLINE_MAX_PARTS && builder->parts[0].offset != 0))
        return create_layout(builder, 1, 0, layout);

    int64_t offset = builder->parts[0].offset;
    free(builder->parts);
    if (offset == 0) {
        *layout = sole_child;
        return SLUICE_OK;
    }
    sluice_builder_t shifted = {};
    copy_parts(&shifted, sole_child, offset);
    sluice_status_t status = create_layout(&shifted, sole_child->count, sole_child->stride, layout);
    sluice_layout_release(sole_child);
    return status;
}

sluice_status_t sluice_layout_repeat(sluice_layout_t *child, int64_t count, int64_t stride,
                                     sluice_layout_t **layout)
{
    sluice_builder_t builder = {.tag = child->tag};
    if (count == 0 || child->size == 0)
        return create_layout(&builder, 1, 0, layout);
    if (count == 1) {
        *layout = sluice_layout_retain(child);
        return SLUICE_OK;
    }
    if (!is_in_range((__int128)count * child->size))
        return fail_overflow();
    if (sluice_layout_is_contiguous(child) && stride == child->size) {
        append_part(&builder, child->start, count * child->size, nullptr);
        return create_layout(&builder, 1, 0, layout);
    }
    bool has_one_stride = child->count == 1 || stride == (__int128)child->count * child->stride;
    if (has_one_stride && child->part_count <= SLUICE_INLINE_MAX_PARTS) {
        copy_parts(&builder, child, 0);
        return create_layout(&builder, count * child->count, child->count == 1 ? stride : child->stride,
                             layout);
    }
    append_part(&builder, 0, child->size, child);
    return create_layout(&builder, count, stride, layout);
}

sluice_status_t sluice_layout_tile(sluice_layout_t *child, int64_t stride, sluice_layout_t **layout)
{
    if (sluice_layout_is_contiguous(child) && child->start == 0 && stride == child->size && !child->tag) {
        *layout = &sluice_layout_flat;
        return SLUICE_OK;
    }
    int64_t max_offset = SLUICE_OFFSET_MAX - sluice_max(llabs(child->start), llabs(child->end));
    int64_t step = sluice_max(sluice_max(llabs(stride), child->size), 1);
    return sluice_layout_repeat(child, sluice_max(max_offset / step, 1), stride, layout);
}

/* An extent with another tag than the builder's gets a node of its own. */
static void merge_parts(sluice_builder_t *builder, const sluice_layout_t *layout, int64_t offset)
{
    for (int64_t i = 0; i < layout->part_count && !builder->status; i++) {
        const sluice_part_t *part = &layout->parts[i];
        int64_t size = part[1].position - part->position;
        sluice_layout_t *extent = nullptr;
        if (!part->child && layout->tag != builder->tag) {
            sluice_builder_t tagged = {.tag = layout->tag};
            append_part(&tagged, 0, size, nullptr);
            builder->status = create_layout(&tagged, 1, 0, &extent);
        }
        append_part(builder, offset + part->offset, size, extent ? extent : part->child);
        sluice_layout_release(extent);
    }
}

void sluice_builder_add(sluice_builder_t *builder, int64_t offset, sluice_layout_t *child, int64_t count,
                        int64_t stride)
{
    if (builder->status || count == 0 || child->size == 0)
        return;
    if (!is_in_range(offset) || !is_in_range((__int128)count * child->size)) {
        builder->status = fail_overflow();
        return;
    }
    if (builder->count == 0)
        builder->tag = child->tag;
    if (sluice_layout_is_contiguous(child) && child->tag == builder->tag &&
        (count == 1 || stride == child->size)) {
        append_part(builder, offset + child->start, count * child->size, nullptr);
        return;
    }
    if (count == 1 && child->count == 1 && child->depth >= SLUICE_MERGE_MIN_DEPTH &&
        builder->count + child->part_count <= SLUICE_MERGE_MAX_PARTS) {
        merge_parts(builder, child, offset);
        return;
    }
    sluice_layout_t *repeated = nullptr;
    builder->status = sluice_layout_repeat(child, count, stride, &repeated);
    if (!builder->status)
        append_part(builder, offset, repeated->size, repeated);
    sluice_layout_release(repeated);
}
