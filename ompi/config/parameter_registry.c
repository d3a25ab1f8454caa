#include "ompi/config/parameter_registry.h"

#include "opal/edit_distance.h"
#include "opal/log.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sluice_registry_entry_t *entries;

static const char *const sluice_patterns[] = {"@(io_ompio|io_sluice|fs|fbtl|fcoll|sharedfp|gpu)_*", nullptr};

/* Open MPI registers these for every component. */
static const char *const host_patterns[] = {"*_@(major|minor|release)_version", nullptr};

/* Of Open MPI 2 to 5, with the components that only some builds have. */
static const char *const stock_patterns[] = {
    "io_ompio_@(aggregators_cutoff_threshold|grouping_option|max_aggregators_ratio|overwrite_amode)",
    "io_ompio_@(record_file_offset_info|sharedfp_lazy_open|use_accelerator_buffers)",
    "@(fs|fbtl)_@(ime|plfs|pvfs2)_*",
    "fs_lustre_@(priority|stripe_size|stripe_width)",
    "fbtl_posix_max_@(block|gap|tmpbuf)_size",
    "fcoll_@(dynamic_gen2|vulcan)_@(num_groups|write_chunksize)",
    "fcoll_vulcan_@(async_io|use_accelerator_buffers)",
    "fcoll_static_priority",
    "sharedfp_@(addproc|individual|lockedfile)_@(priority|verbose)",
    nullptr};

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* Returns the link that points to the entry, or else the list's final null link. */
static sluice_registry_entry_t **find_link(const char *name)
{
    sluice_registry_entry_t **link = &entries;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

void sluice_registry_add(const char *framework, const char *component, const sluice_parameter_t *parameter,
                         const char *value)
{
    sluice_registry_entry_t entry = {.type = parameter->type, .help = parameter->help};
    snprintf(entry.name, sizeof entry.name, "%s_%s_%s", framework, component, parameter->name);
    snprintf(entry.default_value, sizeof entry.default_value, "%s", parameter->default_value);
    snprintf(entry.value, sizeof entry.value, "%s", value);
    sluice_registry_entry_t **link = find_link(entry.name);
    if (!*link && (*link = malloc(sizeof entry)))
        **link = entry;
}

const sluice_registry_entry_t *sluice_registry_get_first()
{
    return entries;
}

sluice_name_class_t sluice_registry_classify_name(const char *name, const char **suggested_name)
{
    *suggested_name = nullptr;
    if (!matches_any(sluice_patterns, name) || matches_any(host_patterns, name) || *find_link(name))
        return SLUICE_NAME_VALID;
    if (matches_any(stock_patterns, name))
        return SLUICE_NAME_STOCK;
    sluice_suggestion_t suggestion = {.input = name};
    for (const sluice_registry_entry_t *entry = entries; entry; entry = entry->next)
        sluice_suggestion_update(&suggestion, entry->name);
    *suggested_name = suggestion.best_name;
    return suggestion.best_name ? SLUICE_NAME_MISTYPED : SLUICE_NAME_UNKNOWN;
}

void sluice_registry_check_environment()
{
    for (char **variable = environ; variable && *variable; variable++) {
        char name[128];
        const char *suggested_name;
        if (sscanf(*variable, "OMPI_MCA_%127[^=]", name) == 1 &&
            sluice_registry_classify_name(name, &suggested_name) == SLUICE_NAME_MISTYPED)
            sluice_log("there is no parameter %s; did you mean %s?", name, suggested_name);
    }
}
