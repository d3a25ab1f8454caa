/* Finds and loads components with libltdl. They stay loaded for the life of the process. */
#include "opal/framework.h"

#include <dirent.h>
#include <limits.h>
#include <ltdl.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns an error message, or nullptr. */
static const char *load_component(sluice_framework_t *framework, const char *path, const char *name)
{
    if (framework->count == SLUICE_COMPONENTS_MAX)
        return "there are too many components";
    lt_dlhandle handle = lt_dlopen(path);
    if (!handle)
        return "it is not a shared object, or needs a library or symbol that is missing";
    lt_dlmakeresident(handle);
    const sluice_component_t *const *exported = lt_dlsym(handle, "sluice_component");
    if (!exported)
        return "it is not a Sluice component";
    if ((*exported)->abi != SLUICE_ABI)
        return "it was built for another ABI version of Sluice; build it again";
    if (strcmp((*exported)->name, name) != 0)
        return "the component's name differs from the file name";
    framework->entries[framework->count++] =
        (sluice_component_entry_t){.component = *exported, .priority = (*exported)->priority};
    return nullptr;
}

/* Truncates "mca_<framework>_<name>.so" in place, and returns the name; nullptr for any other file. */
static const char *parse_component_name(const sluice_framework_t *framework, char *file_name)
{
    char prefix[NAME_MAX], *suffix = strrchr(file_name, '.');
    int length = snprintf(prefix, sizeof prefix, "mca_%s_", framework->name);
    if (strncmp(file_name, prefix, length) != 0 || !suffix || strcmp(suffix, ".so") != 0)
        return nullptr;
    *suffix = '\0';
    return file_name + length;
}

void sluice_framework_load(sluice_framework_t *framework, const char *directory)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, nullptr, alphasort);
    if (count < 0)
        return;
    lt_dlinit();
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", directory, entries[i]->d_name);
        const char *name = parse_component_name(framework, entries[i]->d_name);
        const char *error_message =
            name && !sluice_framework_find(framework, name) ? load_component(framework, path, name) : nullptr;
        if (error_message && framework->is_log_rank)
            sluice_log("skipping %s: %s", path, error_message);
        free(entries[i]);
    }
    free(entries);
}
