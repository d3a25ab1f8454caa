#include "config.h"

#include "mca/io/preload/resolve.h"
#include "ompi/host/launcher.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

/* The largest MPI_MAX_LIBRARY_VERSION_STRING of any ABI. */
enum { VERSION_SIZE = 8192 };

static const char version_symbol[] = "PMPI_Get_library_version";
static void *libmpi, *engine;

/* Returns nullptr, or the reason for the failure. The engine is in the directory of this library. */
static const char *load_engine(const void *get_version, const char *library_version)
{
    Dl_info self;
    char path[PATH_MAX];
    libmpi = dlopen(MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!libmpi || dlsym(libmpi, version_symbol) != get_version)
        return "this library is not " MPI_SONAME;
    if (!sluice_is_host_series(library_version))
        return "the release series differs";
    dladdr(version_symbol, &self);
    snprintf(path, sizeof path, "%.*s/libsluice-pmpi.so.0",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    void *handle = dlopen(path, RTLD_NOW);
    const char *(*activate)(void *) = handle ? dlsym(handle, "sluice_pmpi_activate") : nullptr;
    const char *reason = activate ? activate(libmpi) : dlerror();
    engine = activate && !reason ? handle : nullptr;
    return reason;
}

/* Returns false if the process has no MPI library yet. */
static bool activate_sluice()
{
    static char library_version[VERSION_SIZE];
    int (*get_version)(char *, int *) = sluice_find_next_definition(version_symbol);
    if (!get_version || get_version(library_version, &(int){}) != 0)
        return false;
    const char *reason = load_engine(get_version, library_version);
    if (reason && *reason && sluice_is_launcher_rank_zero())
        fprintf(stderr, "sluice: %.*s uses its own MPI-IO: Sluice was built for %s, and %s\n",
                (int)strcspn(library_version, ",\n"), library_version, MPI_DESCRIPTION, reason);
    return true;
}

void *sluice_find_entry(const char *name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_decided;
    char symbol[128];
    pthread_mutex_lock(&mutex);
    is_decided = is_decided || activate_sluice();
    pthread_mutex_unlock(&mutex);
    snprintf(symbol, sizeof symbol, "sluice_enter_%s", name);
    return engine ? dlsym(engine, symbol) : nullptr;
}

bool sluice_is_tool_definition(const char *symbol, const void *definition)
{
    /* libsluice-write-behind forwards to the next library, so it must not come first if it was loaded later.
     */
    Dl_info info, write_behind;
    if (dladdr(definition, &info) && dladdr(dlsym(RTLD_DEFAULT, "sluice_intercept_state"), &write_behind) &&
        info.dli_fbase == write_behind.dli_fbase)
        return false;
    return definition && definition != dlsym(libmpi, symbol);
}
