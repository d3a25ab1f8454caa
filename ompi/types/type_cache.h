/* Caches the layouts of a datatype in memory as attributes, so that it is decoded once. */
#pragma once

#include "ompi/types/decode.h"

sluice_status_t sluice_type_get_map(MPI_Datatype type, const sluice_datarep_t *datarep,
                                    sluice_type_map_t *map);
sluice_status_t sluice_type_get_extent(MPI_Datatype type, const sluice_datarep_t *datarep, int64_t *extent);
sluice_status_t sluice_type_get_size(MPI_Datatype type, const sluice_datarep_t *datarep, int64_t *size);

/* Describes a user's buffer, for as long as its datatype lives. The stream is tagged if `datarep` converts.
 * `*file_bytes` is what the data takes in the file. */
sluice_status_t sluice_type_describe_buffer(void *buffer, int64_t count, MPI_Datatype type,
                                            const sluice_datarep_t *datarep, sluice_user_buffer_t *user,
                                            int64_t *file_bytes);
