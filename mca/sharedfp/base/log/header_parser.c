#include "mca/sharedfp/base/log/header_parser.h"

typedef struct {
    log_reader_t *log;
    int64_t parsed_bytes;
} parser_t;

static sluice_status_t check_field(const parser_t *parser, bool is_valid, const char *field_name)
{
    if (is_valid)
        return SLUICE_OK;
    return sluice_fail(SLUICE_ERR_IO, "the header record of %s.%d has an invalid %s",
                       parser->log->path_prefix, parser->log->rank, field_name);
}

static sluice_status_t check_range(const parser_t *parser, int64_t value, int64_t min, const char *field_name)
{
    return check_field(parser, value >= min && value <= SLUICE_OFFSET_MAX, field_name);
}

static sluice_status_t read_bytes(parser_t *parser, void *destination, int64_t bytes)
{
    SLUICE_TRY(check_field(parser, bytes <= parser->log->record.data_bytes - parser->parsed_bytes, "length"));
    parser->parsed_bytes += bytes;
    return log_read_data(parser->log, parser->parsed_bytes - bytes, destination, bytes);
}

static sluice_status_t parse_layout(parser_t *parser, int depth, sluice_layout_t **layout);

static sluice_status_t parse_part(parser_t *parser, int depth, sluice_builder_t *builder)
{
    log_part_t part = {};
    sluice_layout_t *child = nullptr;
    SLUICE_TRY(read_bytes(parser, &part, sizeof part));
    SLUICE_TRY(check_range(parser, part.offset, -SLUICE_OFFSET_MAX, "part offset"));
    SLUICE_TRY(check_range(parser, part.length, 0, "part length"));
    if (part.length > 0) {
        sluice_builder_add_extent(builder, part.offset, part.length);
    } else {
        SLUICE_TRY(parse_layout(parser, depth + 1, &child));
        sluice_builder_add(builder, part.offset, child, 1, 0);
        sluice_layout_release(child);
    }
    return builder->status;
}

static sluice_status_t parse_layout(parser_t *parser, int depth, sluice_layout_t **layout)
{
    log_layout_t encoded = {};
    SLUICE_TRY(read_bytes(parser, &encoded, sizeof encoded));
    SLUICE_TRY(check_field(parser, depth <= SLUICE_LAYOUT_DEPTH_MAX, "layout depth"));
    SLUICE_TRY(check_range(parser, encoded.count, 1, "repeat count"));
    SLUICE_TRY(check_range(parser, encoded.stride, -SLUICE_OFFSET_MAX, "stride"));
    SLUICE_TRY(check_field(parser, encoded.part_count > 0, "part count"));
    sluice_builder_t builder = {};
    sluice_layout_t *element = nullptr;
    for (int64_t i = 0; i < encoded.part_count && !builder.status; i++)
        builder.status = parse_part(parser, depth, &builder);
    SLUICE_TRY(sluice_builder_finish(&builder, &element));
    sluice_status_t status = sluice_layout_repeat(element, encoded.count, encoded.stride, layout);
    sluice_layout_release(element);
    return status;
}

sluice_status_t parse_header_record(log_reader_t *reader, log_header_t *header, sluice_merge_target_t *target)
{
    parser_t parser = {reader, 0};
    SLUICE_TRY(read_bytes(&parser, header, sizeof *header));
    SLUICE_TRY(check_range(&parser, header->position, 0, "position"));
    SLUICE_TRY(check_range(&parser, header->displacement, 0, "displacement"));
    SLUICE_TRY(check_range(&parser, header->filetype_extent, 0, "filetype extent"));
    target->position = header->position;
    target->displacement = header->displacement;
    target->filetype_extent = header->filetype_extent;
    target->view_layout = &sluice_layout_flat;
    if (parser.parsed_bytes == reader->record.data_bytes)
        return SLUICE_OK;
    SLUICE_TRY(parse_layout(&parser, 1, &target->filetype_layout));
    sluice_layout_t *layout = target->filetype_layout;
    SLUICE_TRY(check_field(&parser, parser.parsed_bytes == reader->record.data_bytes, "length"));
    SLUICE_TRY(check_field(&parser, layout->is_monotonic && layout->start >= 0, "filetype layout"));
    return sluice_layout_tile(layout, target->filetype_extent, &target->view_layout);
}
