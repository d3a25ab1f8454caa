/* A framework holds the components of one kind, and ranks them for each file. */
#pragma once

#include "opal/component.h"

enum { SLUICE_COMPONENTS_MAX = 32 };

typedef struct {
    const sluice_component_t *component;
    int64_t priority, verbose;
    bool is_named, is_excluded; /* by the user's list */
} sluice_component_entry_t;

typedef struct {
    const char *name;
    int64_t verbose;
    bool is_log_rank; /* this process logs the warnings that are identical on all ranks */
    char list[256];
    int count;
    sluice_component_entry_t entries[SLUICE_COMPONENTS_MAX];
} sluice_framework_t;

/* Loads each mca_<framework>_<name>.so in `directory`, unless a component of that name is there already. */
void sluice_framework_load(sluice_framework_t *framework, const char *directory);

/* Applies the user's list: "a,b" for only those, "^a,b" for all others, "" for all. */
void sluice_framework_restrict(sluice_framework_t *framework, const char *list);

/* Components that can serve a file, best first. */
typedef struct {
    bool needs_full_order; /* input: the order of the entries after the first matters too */
    int count;
    const sluice_component_entry_t *entries[SLUICE_COMPONENTS_MAX];
} sluice_ranking_t;

/* Queries each component. If all decline, the error message has their reasons. `path` is for messages. With
 * `should_log`, the verbose parameters apply to this call. */
sluice_status_t sluice_framework_rank(const sluice_framework_t *framework, const struct sluice_query *query,
                                      const char *path, bool should_log, sluice_ranking_t *ranking);

/* nullptr if no such component is loaded. */
const sluice_component_entry_t *sluice_framework_find(const sluice_framework_t *framework, const char *name);

/* An id is a positive hash of the component's name, identical in every process. */
int64_t sluice_component_get_id(const sluice_component_entry_t *entry);
const sluice_component_entry_t *sluice_framework_find_id(const sluice_framework_t *framework, int64_t id);
