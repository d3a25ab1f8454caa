/* The position of this process in its node's hardware topology. */
#pragma once

#include "opal/common.h"

/* The first NUMA domain that the process may run in; 0 if that is unknown. */
int sluice_get_numa_domain();

/* Returns a hash of the kernel's boot ID, or 0 if it is unknown. Containers on one machine count as separate
 * nodes, but have the same boot ID and can share its disks. */
int64_t sluice_get_boot_id();
