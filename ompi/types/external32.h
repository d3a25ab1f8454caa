/* external32: big-endian numbers of the standard's sizes. */
#pragma once

#include "ompi/types/basic_types.h"
#include "opal/stream.h"

/* Converts between blocks of whole elements in memory and the bytes at `packed`. */
sluice_status_t sluice_external32_convert(const sluice_basic_type_t *type, bool to_file,
                                          sluice_blocks_t blocks, char *packed);
