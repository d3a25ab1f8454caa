/* The first record of a log stores the merge target, for recovery. Its data is a log_header_t and then,
 * except in the default view, the filetype layout: a log_layout_t followed by its parts. */
#pragma once

#include "mca/sharedfp/base/log/log.h"

typedef struct {
    int64_t inode;     /* of the user's file */
    int64_t is_locked; /* the writer held a lock on the log */
    int64_t position, displacement, filetype_extent;
} log_header_t;

typedef struct {
    int64_t count, stride, part_count;
} log_layout_t;

typedef struct {
    int64_t offset, length; /* of an extent; if the length is 0, a nested layout follows */
} log_part_t;

sluice_status_t log_write_header(log_writer_t *writer, int64_t inode, const sluice_merge_target_t *target);
