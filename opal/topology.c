#include "opal/topology.h"

#include <hwloc.h>
#include <pthread.h>
#include <stdio.h>

static int domain;

static void find_domain()
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    /* Caches and devices take most of the time to discover. */
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc(), nodes = hwloc_bitmap_alloc();
    if (cpus && nodes && hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_cpuset_to_nodeset(topology, cpus, nodes) == 0 && !hwloc_bitmap_iszero(nodes))
        domain = hwloc_bitmap_first(nodes);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(nodes);
    hwloc_topology_destroy(topology);
}

int sluice_get_numa_domain()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_domain);
    return domain;
}

int64_t sluice_get_boot_id()
{
    static _Atomic int64_t boot_id;
    FILE *stream = boot_id ? nullptr : fopen("/proc/sys/kernel/random/boot_id", "re");
    if (stream) {
        char text[64];
        if (fgets(text, sizeof text, stream))
            boot_id = sluice_hash(text);
        fclose(stream);
    }
    return boot_id;
}
