#include "opal/framework.h"

#include <stdio.h>
#include <strings.h>

const sluice_component_entry_t *sluice_framework_find(const sluice_framework_t *framework, const char *name)
{
    for (int i = 0; i < framework->count; i++)
        if (strcasecmp(framework->entries[i].component->name, name) == 0)
            return &framework->entries[i];
    return nullptr;
}

int64_t sluice_component_get_id(const sluice_component_entry_t *entry)
{
    return sluice_hash(entry->component->name);
}

const sluice_component_entry_t *sluice_framework_find_id(const sluice_framework_t *framework, int64_t id)
{
    for (int i = 0; i < framework->count; i++)
        if (sluice_component_get_id(&framework->entries[i]) == id)
            return &framework->entries[i];
    return nullptr;
}

void sluice_framework_restrict(sluice_framework_t *framework, const char *list)
{
    char copy[sizeof framework->list], *rest;
    list += strspn(list, " \t");
    snprintf(framework->list, sizeof framework->list, "%s", list);
    memcpy(copy, framework->list, sizeof copy);
    bool excluding = list[0] == '^' || list[0] == '\0';
    for (int i = 0; i < framework->count; i++)
        framework->entries[i].is_excluded = !excluding;
    for (char *name = strtok_r(copy, ", \t", &rest); name; name = strtok_r(nullptr, ", \t", &rest)) {
        excluding |= name[0] == '^'; /* also in the middle of a list */
        name += strspn(name, "^");
        const sluice_component_entry_t *found = sluice_framework_find(framework, name);
        if (found) {
            sluice_component_entry_t *entry = &framework->entries[found - framework->entries];
            entry->is_excluded = excluding;
            entry->is_named = !excluding;
        } else if (!excluding && framework->is_log_rank) {
            sluice_log("there is no %s component called %s", framework->name, name);
        }
    }
}

static const char *query_component(const sluice_component_entry_t *entry, const struct sluice_query *query,
                                   int best_priority, int *priority)
{
    const sluice_component_t *component = entry->component;
    if (entry->is_excluded)
        return "excluded by the component list";
    if (entry->priority < 0)
        return "its priority is negative";
    sluice_selection_t selection = {.is_user_requested =
                                        entry->is_named || entry->priority > component->priority,
                                    .cannot_win = entry->priority < best_priority,
                                    .priority = (int)entry->priority};
    const char *reason = component->query ? component->query(query, &selection) : nullptr;
    *priority = selection.priority;
    return reason;
}

static sluice_status_t fail_selection(const sluice_framework_t *framework, const char *const *reasons)
{
    char text[768] = "";
    for (int i = 0; i < framework->count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "; %s: %s", framework->entries[i].component->name,
                 reasons[i]);
    }
    return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION, "no %s component can serve (%s is \"%s\")%s",
                       framework->name, framework->name, framework->list, text);
}

/* Entries of equal priority stay in load order. */
static void insert_sorted(sluice_ranking_t *ranking, int *priorities, const sluice_component_entry_t *entry,
                          int priority)
{
    int index = ranking->count++;
    for (; index > 0; index--) {
        int previous = priorities[index - 1];
        if (previous > priority || (previous == priority && ranking->entries[index - 1] < entry))
            break;
        priorities[index] = previous;
        ranking->entries[index] = ranking->entries[index - 1];
    }
    priorities[index] = priority;
    ranking->entries[index] = entry;
}

sluice_status_t sluice_framework_rank(const sluice_framework_t *framework, const struct sluice_query *query,
                                      const char *path, bool should_log, sluice_ranking_t *ranking)
{
    const char *reasons[SLUICE_COMPONENTS_MAX];
    int priorities[SLUICE_COMPONENTS_MAX];
    sluice_ranking_t by_priority;
    by_priority.count = ranking->count = 0;
    for (int i = 0; i < framework->count; i++)
        insert_sorted(&by_priority, priorities, &framework->entries[i], (int)framework->entries[i].priority);
    for (int i = 0; i < by_priority.count; i++) {
        const sluice_component_entry_t *entry = by_priority.entries[i];
        const char *name = entry->component->name;
        bool is_verbose = should_log && (framework->verbose > 0 || entry->verbose > 0);
        int priority = 0;
        int best = ranking->count == 0 || ranking->needs_full_order || is_verbose ? 0 : priorities[0];
        const char *reason = query_component(entry, query, best, &priority);
        reasons[entry - framework->entries] = reason;
        if (!reason)
            insert_sorted(ranking, priorities, entry, priority);
        if (is_verbose && reason)
            sluice_log("%s: %s %s declines: %s", path, framework->name, name, reason);
        else if (is_verbose)
            sluice_log("%s: %s %s offers priority %d", path, framework->name, name, priority);
    }
    if (ranking->count == 0)
        return fail_selection(framework, reasons);
    if (should_log && (framework->verbose > 0 || ranking->entries[0]->verbose > 0))
        sluice_log("%s: %s %s is selected, with the highest priority", path, framework->name,
                   ranking->entries[0]->component->name);
    return SLUICE_OK;
}
