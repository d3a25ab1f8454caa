/* The operands of an allreduce. Each field has its own operation, and unused fields stay 0. */
#pragma once

#include "opal/common.h"

typedef struct {
    int64_t flags; /* bitwise or */
    int64_t sum[2], min[2], max[5];
} sluice_reduction_t;

static inline void sluice_reduction_combine(sluice_reduction_t *total, const sluice_reduction_t *other)
{
    total->flags |= other->flags;
    for (int i = 0; i < SLUICE_COUNT_OF(total->sum); i++)
        total->sum[i] = (int64_t)((uint64_t)total->sum[i] + (uint64_t)other->sum[i]);
    for (int i = 0; i < SLUICE_COUNT_OF(total->min); i++)
        total->min[i] = sluice_min(total->min[i], other->min[i]);
    for (int i = 0; i < SLUICE_COUNT_OF(total->max); i++)
        total->max[i] = sluice_max(total->max[i], other->max[i]);
}
