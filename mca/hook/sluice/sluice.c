/* The only component that activation puts on the component path. Every Open MPI of the user loads it, so it
 * depends on libc alone, and on mca_base_component_t, which is the same in all versions since 2.0. It loads
 * the rest of Sluice only into a compatible Open MPI; any other keeps its own MPI-IO. */
#include "ompi/host/openmpi/activation.h"

#include "ompi/constants.h"
#include "ompi/mca/mca.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

/* Every libmpi of Open MPI exports it. */
static const char world_symbol[] = "ompi_mpi_comm_world";
/* In Open MPI 6, libmpi and libmpi_abi share world_symbol, but each defines this one. */
static const char version_symbol[] = "PMPI_Get_library_version";

/* Set once Sluice is loaded. */
static void (*publish_activation)();

/* Returns a handle that resolves the symbols of the running libmpi, or nullptr in a process without one. The
 * global scope is not enough: an interpreter may have loaded libmpi with RTLD_LOCAL. */
static void *open_running_libmpi()
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *handle = *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        if (handle && dlsym(handle, world_symbol))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return nullptr;
}

/* Returns nullptr, or the reason for the failure. The real file of this object is among the components. */
static const char *load_sluice(void *libmpi)
{
    Dl_info self;
    char directory[PATH_MAX], path[PATH_MAX + NAME_MAX];
    if (!dladdr(world_symbol, &self) || !realpath(self.dli_fname, directory))
        return "the component directory is not accessible";
    *strrchr(directory, '/') = '\0';
    snprintf(path, sizeof path, "%s/mca_io_sluice.so", directory);
    void *handle = dlopen(path, RTLD_NOW);
    const char *(*activate)(const char *) = handle ? dlsym(handle, "sluice_host_activate") : nullptr;
    if (!activate) {
        static char reason[512];
        snprintf(reason, sizeof reason, "it cannot be loaded: %s", dlerror());
        return reason;
    }
    if (dlsym(handle, version_symbol) != dlsym(libmpi, version_symbol))
        return "the soname of libmpi differs";
    const char *mismatch = activate(directory);
    publish_activation = mismatch ? nullptr : dlsym(handle, "sluice_host_publish_activation");
    return mismatch;
}

static void fall_back_to_stock(const char *library_version, const char *reason)
{
    static bool reported;
    if (!reported && sluice_is_launcher_rank_zero())
        fprintf(stderr, "sluice: %.*s uses its own MPI-IO: Sluice was built for Open MPI %d.%d.%d, and %s\n",
                (int)strcspn(library_version, ","), library_version, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                OMPI_RELEASE_VERSION, reason);
    reported = true;

    /* Open MPI fails every open if the selection names a component that it does not have. */
    const char *selection = getenv("OMPI_MCA_io");
    if (selection && strcmp(selection, "sluice") == 0)
        unsetenv("OMPI_MCA_io");
}

static void activate_sluice()
{
    char library_version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    void *libmpi = open_running_libmpi();
    if (!libmpi)
        return;
    int (*get_version)(char *, int *) = dlsym(libmpi, version_symbol);
    if (get_version && get_version(library_version, &length) == MPI_SUCCESS) {
        const char *reason =
            sluice_is_host_series(library_version) ? load_sluice(libmpi) : "the release series differs";
        if (reason)
            fall_back_to_stock(library_version, reason);
    }
    dlclose(libmpi);
}

/* Both components withdraw, since they have nothing to offer their frameworks. */
static int register_hook()
{
    activate_sluice();
    return OMPI_ERR_NOT_AVAILABLE;
}

static int register_allocator()
{
    activate_sluice();
    return publish_activation ? OMPI_SUCCESS : OMPI_ERR_NOT_AVAILABLE;
}

static int open_allocator()
{
    publish_activation();
    return OMPI_ERR_NOT_AVAILABLE;
}

/* MPI_Init registers both frameworks, so a user's list for one does not disable Sluice. */
SLUICE_API mca_base_component_t mca_hook_sluice_component = {OMPI_MCA_BASE_VERSION_2_1_0("hook", 1, 0, 0),
                                                             .mca_component_name = "sluice",
                                                             .mca_register_component_params = register_hook};

/* ompi_info and MPI_T_init_thread register this framework before those for I/O. MPI_Init opens it between
 * the initialization of PMIx and the modex. */
SLUICE_API mca_base_component_t mca_allocator_sluice_component = {
    OMPI_MCA_BASE_VERSION_2_1_0("allocator", 2, 0, 0), .mca_component_name = "sluice",
    .mca_register_component_params = register_allocator, .mca_open_component = open_allocator};
