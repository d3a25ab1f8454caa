/* Non-temporal stores. They avoid reading each cache line before it is overwritten, which is a third of the
 * memory traffic of a large copy. */
#pragma once

#include "opal/common.h"

bool sluice_has_nontemporal_stores();

/* Copies `count` blocks of `length` bytes, at least a cache line each. */
void sluice_copy_nontemporal(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t length, int64_t count);

/* Orders earlier non-temporal stores before any later store. */
void sluice_fence_nontemporal();
