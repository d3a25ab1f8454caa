/* Converts the data representation of a buffer in GPU memory. A conversion function addresses its elements
 * through the user's datatype, so it gets a host copy of one piece of the buffer at a time, with the same
 * relative addresses. */
#pragma once

#include "ompi/transfer/bounce.h"
#include "ompi/types/datarep.h"

/* As sluice_datarep_convert, for SLUICE_ENCODE and SLUICE_DECODE. */
sluice_status_t sluice_bounce_convert(sluice_bounce_t *bounce, const sluice_datarep_t *datarep,
                                      sluice_direction_t direction, const sluice_user_buffer_t *user,
                                      char *file_data, int64_t capacity, sluice_converted_size_t *converted);
