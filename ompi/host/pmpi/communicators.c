/* The properties of communicators. */
#include "ompi/host/host.h"
#include "ompi/host/pmpi/lifetime.h"

bool sluice_host_spans_nodes(MPI_Comm comm)
{
    MPI_Comm node_comm;
    int rank_count, local_size = 0;
    PMPI_Comm_size(comm, &rank_count);
    if (rank_count == 1)
        return false;
    if (PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm) == MPI_SUCCESS) {
        PMPI_Comm_size(node_comm, &local_size);
        PMPI_Comm_free(&node_comm);
    }
    return local_size != rank_count;
}

MPI_Comm sluice_host_get_predefined_comm(MPI_Comm comm)
{
    const MPI_Comm predefined[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    for (int i = 0; i < SLUICE_COUNT_OF(predefined) && sluice_lifetime_is_world_only(); i++) {
        int relation;
        PMPI_Comm_compare(comm, predefined[i], &relation);
        if (relation == MPI_IDENT || relation == MPI_CONGRUENT)
            return predefined[i];
    }
    return comm;
}

bool sluice_host_is_dynamic(MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF || !sluice_lifetime_is_world_only())
        return false;
    MPI_Group group, world_group, foreign_group;
    int foreign_count;
    PMPI_Comm_group(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    PMPI_Group_difference(group, world_group, &foreign_group);
    PMPI_Group_size(foreign_group, &foreign_count);
    PMPI_Group_free(&foreign_group);
    PMPI_Group_free(&world_group);
    PMPI_Group_free(&group);
    return foreign_count > 0;
}
