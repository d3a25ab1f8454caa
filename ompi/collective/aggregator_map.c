#include "ompi/collective/aggregator_map.h"

#include "ompi/host/host.h"
#include "ompi/host/mpi_error.h"
#include "opal/shmem.h"
#include "opal/topology.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void free_communicators(MPI_Comm *comm, MPI_Comm *node_comm)
{
    if (*comm != MPI_COMM_NULL && !sluice_host_is_finalized())
        PMPI_Comm_free(comm);
    if (*node_comm != MPI_COMM_NULL && !sluice_host_is_finalized())
        PMPI_Comm_free(node_comm);
}

static void free_map(void *data)
{
    sluice_aggregator_map_t *map = data;
    sluice_buffers_free(&map->buffers);
    free_communicators(&map->comm, &map->node_comm);
    free(map);
}

/* With `is_numa_aware`, orders a node's ranks by their index within their NUMA domain, and then by domain. */
static sluice_status_t assign_local_ranks(MPI_Comm node_comm, bool is_numa_aware, MPI_Comm *ordered_comm)
{
    enum { DOMAINS_MAX = 1024 };
    int domain = 0, index = 0;
    if (is_numa_aware) {
        MPI_Comm domain_comm;
        domain = sluice_get_numa_domain() % DOMAINS_MAX;
        SLUICE_TRY(sluice_check_mpi(PMPI_Comm_split(node_comm, domain, 0, &domain_comm)));
        PMPI_Comm_rank(domain_comm, &index);
        PMPI_Comm_free(&domain_comm);
    }
    return sluice_check_mpi(PMPI_Comm_split(node_comm, 0, index * DOMAINS_MAX + domain, ordered_comm));
}

bool sluice_aggregator_map_matches(const sluice_comm_t *comm, const char *config_list, bool is_numa_aware)
{
    const sluice_aggregator_map_t *map = sluice_get_aggregator_map(comm);
    return map && map->is_numa_aware >= is_numa_aware && strcmp(map->config_list, config_list) == 0;
}

sluice_status_t sluice_aggregator_map_create(sluice_comm_t *comm, const char *config_list, bool is_numa_aware)
{
    MPI_Comm map_comm = MPI_COMM_NULL, node_comm = MPI_COMM_NULL;
    int local_rank = 0, local_size = 0;
    char node_name[HOST_NAME_MAX + 1] = "";
    gethostname(node_name, sizeof node_name - 1);
    int64_t limit = sluice_config_list_get_limit(config_list, node_name);
    sluice_attachment_replace(&comm->aggregator_map, (sluice_attachment_t){});
    sluice_status_t status = assign_local_ranks(comm->node_comm, is_numa_aware, &node_comm);
    if (!status) {
        PMPI_Comm_rank(node_comm, &local_rank);
        PMPI_Comm_size(node_comm, &local_size);
        int key = local_rank + (local_rank < limit ? 0 : INT_MAX / 2);
        status = sluice_check_mpi(PMPI_Comm_split(comm->mpi_comm, 0, key, &map_comm));
    }
    sluice_aggregator_map_t *map = malloc(sizeof *map);
    sluice_reduction_t all = {.sum = {local_rank < limit}, .max = {local_size}};
    status = sluice_allreduce(comm, map ? status : sluice_fail_memory(), &all);
    if (status || !map) {
        free_communicators(&map_comm, &node_comm);
        free(map);
        return status;
    }
    memset(map, 0, offsetof(sluice_aggregator_map_t, payload));
    map->comm = map_comm;
    map->node_comm = node_comm;
    PMPI_Comm_rank(map_comm, &map->rank);
    map->local_rank = local_rank;
    map->local_size = local_size;
    map->max_local_size = (int)all.max[0];
    /* A list that names none of the nodes leaves each its leader. */
    map->max_aggregators = all.sum[0] > 0 ? (int)all.sum[0] : comm->node_count;
    map->max_aggregators_on_node = (int)sluice_min(limit, local_size);
    map->is_numa_aware = is_numa_aware;
    snprintf(map->config_list, sizeof map->config_list, "%s", config_list);
    comm->aggregator_map = (sluice_attachment_t){map, sizeof *map, free_map};
    return SLUICE_OK;
}

sluice_status_t sluice_aggregator_map_ensure(sluice_comm_t *comm, const char *config_list)
{
    sluice_reduction_t differs = {.flags = !sluice_aggregator_map_matches(comm, config_list, false)};
    SLUICE_TRY(sluice_allreduce(comm, SLUICE_OK, &differs));
    return differs.flags ? sluice_aggregator_map_create(comm, config_list, false) : SLUICE_OK;
}

static void share_send_buffers(sluice_aggregator_map_t *map)
{
    sluice_shmem_key_t key;
    if (map->local_rank == 0)
        map->buffers.send_buffers = sluice_shmem_create(map->buffers.send_size * map->local_size, &key);
    if (PMPI_Bcast(&key, sizeof key, MPI_BYTE, 0, map->node_comm) == MPI_SUCCESS && map->local_rank > 0)
        map->buffers.send_buffers = sluice_shmem_attach(&key);
}

bool sluice_aggregator_map_create_buffers(const sluice_comm_t *comm, int64_t cb_buffer_size)
{
    sluice_aggregator_map_t *map = sluice_get_aggregator_map(comm);
    sluice_buffers_t *buffers = &map->buffers;
    sluice_buffers_free(buffers);
    sluice_buffers_allocate(buffers, cb_buffer_size, map->max_local_size, map->max_aggregators,
                            map->is_isolated);
    if (!map->is_isolated)
        share_send_buffers(map);
    sluice_reduction_t lacks_shared_memory = {.flags = !buffers->send_buffers};
    if (sluice_allreduce_gather(comm, buffers->memory ? SLUICE_OK : SLUICE_ERR_NO_MEM, &lacks_shared_memory,
                                nullptr)) {
        sluice_error_clear();
        sluice_buffers_free(buffers);
        return false;
    }
    if (lacks_shared_memory.flags || !buffers->send_buffers) {
        map->is_isolated = true;
        map->local_rank = 0;
        map->local_size = map->max_aggregators_on_node = 1;
        return sluice_aggregator_map_create_buffers(comm, cb_buffer_size);
    }
    sluice_get_send_buffer(buffers, map->local_rank)->map_rank = map->rank;
    buffers->cb_buffer_size = cb_buffer_size;
    return true;
}
