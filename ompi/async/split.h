/* Split collective calls. They aggregate within _begin, where the standard lets a rank wait for the others,
 * and otherwise use independent I/O until _end. */
#pragma once

#include "ompi/transfer/access.h"

/* Local. Allocates the operation, unless another split call is active. */
sluice_status_t sluice_split_create(sluice_file_t *file, struct sluice_operation **operation);
/* Collective. Takes over the operation and the prepared access. */
void sluice_split_begin(struct sluice_operation *operation, const sluice_access_t *access, int kind);
/* Collective. `kind` must be that of the _begin call. */
sluice_status_t sluice_split_end(sluice_file_t *file, int kind, int64_t *bytes);
/* Frees the active split call, if any. Its I/O must have finished. */
void sluice_split_free(sluice_file_t *file);
