/* What Open MPI's selected transports can reach. */
#include "ompi_config.h"

#include "ompi/mca/pml/base/base.h"
#include "opal/mca/btl/base/base.h"

#include "ompi/host/host.h"

/* The shared memory BTLs connect only the processes of one job, and usnic only those on different nodes. */
static bool connects_jobs(const mca_btl_base_selected_module_t *btl)
{
    static const char *const excluded_names[] = {"self", "vader", "sm", "smcuda", "usnic"};
    for (int i = 0; i < SLUICE_COUNT_OF(excluded_names); i++)
        if (strcmp(btl->btl_component->btl_version.mca_component_name, excluded_names[i]) == 0)
            return false;
    return btl->btl_module->btl_flags & MCA_BTL_FLAGS_SEND;
}

bool sluice_host_can_spawn()
{
    /* These PMLs use no BTL. */
    const char *pml_name = mca_pml_base_selected_component.pmlm_version.mca_component_name;
    if (strcmp(pml_name, "cm") == 0 || strcmp(pml_name, "ucx") == 0)
        return true;
    const mca_btl_base_selected_module_t *btl;
    OPAL_LIST_FOREACH (btl, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t)
        if (connects_jobs(btl))
            return true;
    return false;
}
