#include "mca/io/pmpi/info.h"

static void visit_entries(void *object, sluice_info_visitor_t *visit, void *argument)
{
    MPI_Info info = *(MPI_Info *)object;
    int key_count = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &key_count);
    for (int i = 0; i < key_count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        int is_found = false;
        PMPI_Info_get_nthkey(info, i, key);
        PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &is_found);
        if (is_found)
            visit(argument, key, value);
    }
}

sluice_info_t sluice_wrap_info(MPI_Info *info)
{
    return (sluice_info_t){visit_entries, (void *)info};
}
