#include "mca/sharedfp/base/log/header_record.h"

static int64_t get_encoded_size(const sluice_layout_t *layout)
{
    int64_t bytes = sizeof(log_layout_t);
    for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++)
        bytes += (int64_t)sizeof(log_part_t) + (part->child ? get_encoded_size(part->child) : 0);
    return bytes;
}

static void encode_layout(log_writer_t *writer, const sluice_layout_t *layout)
{
    log_layout_t encoded = {layout->count, layout->stride, layout->part_count};
    log_append_data(writer, sluice_stream_from_buffer(&encoded), sizeof encoded);
    for (const sluice_part_t *part = layout->parts; part < layout->parts + layout->part_count; part++) {
        log_part_t encoded_part = {part->offset, part->child ? 0 : part[1].position - part->position};
        log_append_data(writer, sluice_stream_from_buffer(&encoded_part), sizeof encoded_part);
        if (part->child)
            encode_layout(writer, part->child);
    }
}

sluice_status_t log_write_header(log_writer_t *writer, int64_t inode, const sluice_merge_target_t *target)
{
    const sluice_layout_t *layout = target->filetype_layout;
    log_header_t header = {inode, writer->is_locked, target->position, target->displacement,
                           target->filetype_extent};
    log_begin_record(writer, (int64_t)sizeof header + (layout ? get_encoded_size(layout) : 0));
    log_append_data(writer, sluice_stream_from_buffer(&header), sizeof header);
    if (layout)
        encode_layout(writer, layout);
    return log_end_record(writer);
}
