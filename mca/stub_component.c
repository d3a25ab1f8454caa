#include "config.h"

#include "mca/stub_component.h"

#include <stdio.h>

void (*sluice_stub_register_hook)(const char *framework, const sluice_component_t *component);

static int query_availability(bool, bool)
{
    return 0;
}

/* Only stock ompio queries a stub, and it cannot use Sluice's components. */
static void *decline_file(void *, int *priority)
{
    *priority = 0;
    return nullptr;
}

static int unquery_file(void *)
{
    return 0;
}

static int get_framework_major_version([[maybe_unused]] const char *framework)
{
#ifdef HAVE_MCA_IO_3
    if (strcmp(framework, "fcoll") == 0 || strcmp(framework, "sharedfp") == 0)
        return 3;
#endif
    return 2;
}

void sluice_stub_init(sluice_stub_storage_t *storage, const char *framework, const char *name,
                      int (*register_parameters)())
{
    sluice_stub_component_t stub = {.mca_version = {2, 1, 0},
                                    .project_name = "ompi",
                                    .framework_version = {get_framework_major_version(framework), 0, 0},
                                    .version = {SLUICE_MAJOR, SLUICE_MINOR, SLUICE_PATCH},
                                    .register_parameters = register_parameters,
                                    .init_query = query_availability,
                                    .file_query = decline_file,
                                    .file_unquery = unquery_file};
    static_assert(sizeof stub <= sizeof *storage);
    snprintf(stub.framework_name, sizeof stub.framework_name, "%s", framework);
    snprintf(stub.name, sizeof stub.name, "%s", name);
    memcpy(storage, &stub, sizeof stub);
}

int sluice_stub_register(const char *framework, const sluice_component_t *component)
{
    if (sluice_stub_register_hook && component->abi == SLUICE_ABI)
        sluice_stub_register_hook(framework, component);
    return 0;
}
