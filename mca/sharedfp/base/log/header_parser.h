/* Decodes and validates the header record of a log. */
#pragma once

#include "mca/sharedfp/base/log/header_record.h"

/* Parses the current record of `reader`. The caller releases both layouts of `target`, even on failure. */
sluice_status_t parse_header_record(log_reader_t *reader, log_header_t *header,
                                    sluice_merge_target_t *target);
