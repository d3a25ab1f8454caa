#include "mca/io/preload/next_definition.h"

#include "opal/common.h"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>

/* The global scope is not enough: an interpreter may have loaded the MPI library with RTLD_LOCAL. */
void *sluice_find_next_definition(const char *symbol)
{
    Dl_info info;
    struct link_map *self;
    void *definition = dlsym(RTLD_NEXT, symbol);
    dladdr1((void *)sluice_find_next_definition, &info, (void **)&self, RTLD_DL_LINKMAP);
    for (const struct link_map *object = self->l_next; object && !definition; object = object->l_next) {
        void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        definition = handle ? dlsym(handle, symbol) : nullptr;
        if (handle && !definition)
            dlclose(handle);
    }
    return definition;
}

static int fail_undefined_call()
{
    fputs("sluice: the program has made an MPI call that none of its libraries defines\n", stderr);
    return MPI_ERR_OTHER;
}

void *sluice_find_next_function(const char *symbol)
{
    void *definition = sluice_find_next_definition(symbol);
    return definition ? definition : (void *)fail_undefined_call;
}

/* AddressSanitizer ends a program if its runtime is not the first library, since an earlier one might define
 * malloc. This one does not. A program's own definition of this function takes precedence. */
SLUICE_API const char *get_asan_options() __asm__("__asan_default_options");
const char *get_asan_options()
{
    return "verify_asan_link_order=0";
}
