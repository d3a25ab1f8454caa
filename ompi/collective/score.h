/* A large collective write with holes, on one node and without a planner. The ranks find out whether together
 * they write every byte of its range, which allows a mapping. Then they sum their aggregation scores. */
#pragma once

#include "ompi/transfer/access.h"

/* Collective. `initial` is the access before any of it was written. Sets access->is_dense. A positive result
 * favours two-phase I/O. The fbtl's probe may extend the file, so the write must follow. */
int64_t sluice_reduce_aggregation_score(sluice_access_t *access, const sluice_access_t *initial);
