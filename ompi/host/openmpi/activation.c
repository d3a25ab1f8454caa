/* Replaces Open MPI's own I/O components by Sluice's, before their frameworks are registered. Open MPI keeps
 * the first component of each name: one linked into libmpi (from 5.0), or else the first on the path. */
#include "ompi/host/openmpi/activation.h"
#include "ompi/host/openmpi/module.h"

#include "opal/mca/base/mca_base_component_repository.h"

#include <limits.h>
#include <unistd.h>

/* Their own headers bring in all of stock ompio's. */
extern mca_base_framework_t ompi_io_base_framework, ompi_fs_base_framework, ompi_fbtl_base_framework,
    ompi_fcoll_base_framework, ompi_sharedfp_base_framework;

#if OMPI_MAJOR_VERSION >= 6
#define GET_STATIC_COMPONENT(entry) (*(entry))
#else
#define GET_STATIC_COMPONENT(entry) (entry)
#endif

static char directory[PATH_MAX];

const char *sluice_host_get_component_directory()
{
    return directory;
}

static bool has_replacement(const mca_base_framework_t *framework, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/mca_%s_%s.so", directory, framework->framework_name, name);
    return access(path, F_OK) == 0;
}

static void remove_replaced_components(mca_base_framework_t *framework)
{
    auto retained = framework->framework_static_components;
    for (auto entry = retained; *entry; entry++)
        if (!has_replacement(framework, GET_STATIC_COMPONENT(*entry)->mca_component_name))
            *retained++ = *entry;
    *retained = nullptr;

    opal_list_t *items;
    if (mca_base_component_repository_get_components(framework, &items) != OPAL_SUCCESS)
        return;
    mca_base_component_repository_item_t *item, *next;
    OPAL_LIST_FOREACH_SAFE(item, next, items, mca_base_component_repository_item_t)
    {
        if (!item->ri_dlhandle && has_replacement(framework, item->ri_name)) {
            opal_list_remove_item(items, &item->super);
            OBJ_RELEASE(item);
        }
    }
}

/* Registers the parameter `io` ahead of its framework, and returns its value. The default is "sluice",
 * because MPI_Register_datarep fails while a stock io component is loaded. */
static const char *register_io_selection()
{
    char **selection = &ompi_io_base_framework.framework_selection;
    if (!*selection) {
        *selection = "sluice";
        const char *help =
            "The io components to use (a,b), or not to use (^a,b); ^sluice selects stock MPI-IO";
        mca_base_var_register("ompi", "io", nullptr, nullptr, help, MCA_BASE_VAR_TYPE_STRING, nullptr, 0,
                              MCA_BASE_VAR_FLAG_SETTABLE, OPAL_INFO_LVL_2, MCA_BASE_VAR_SCOPE_ALL_EQ,
                              (void *)selection);
    }
    return *selection ? *selection : "";
}

const char *sluice_host_activate(const char *component_directory)
{
    const char *mismatch = sluice_host_find_abi_mismatch();
    if (mismatch)
        return mismatch;
    const char *selection = register_io_selection();
    if (selection[0] != '^' || !strstr(selection, "sluice")) {
        mca_base_framework_t *frameworks[] = {&ompi_io_base_framework, &ompi_fs_base_framework,
                                              &ompi_fbtl_base_framework, &ompi_fcoll_base_framework,
                                              &ompi_sharedfp_base_framework};
        snprintf(directory, sizeof directory, "%s", component_directory);
        for (int i = 0; i < SLUICE_COUNT_OF(frameworks); i++)
            remove_replaced_components(frameworks[i]);
        mca_base_component_repository_add(directory);
    }
    const char *short_path = getenv(SLUICE_SHORT_PATH_VARIABLE);
    if (short_path && short_path[strspn(short_path, ":")])
        mca_base_component_repository_add(short_path);
    return nullptr;
}
