/* Selects the components for a file: by the prefix of its name, by its file system, and by priority. */
#pragma once

#include "mca/fs/fs.h"
#include "ompi/config/config.h"

/* The component with the highest priority. With `should_log`, verbose output explains the selection. */
sluice_status_t sluice_select(sluice_framework_id_t id, const sluice_query_t *query, bool should_log,
                              const sluice_component_entry_t **entry);
/* Sets `*fs`, unless a prefix has. */
sluice_status_t sluice_select_fs(const sluice_query_t *query, bool should_log, const sluice_fs_t **fs);
/* The sharedfp components, in the order in which to try them. For rank 0. */
sluice_status_t sluice_rank_sharedfp(const sluice_query_t *query, sluice_ranking_t *ranking);

/* Fails, with the message of a failed selection, if the user's list leaves a framework without components. */
sluice_status_t sluice_check_component_lists(const sluice_query_t *query);

/* Strips from `*name` a prefix that names an fs component or a ROMIO driver, such as "ufs:". Sets `*fs` to
 * that component, or to nullptr. Other colons are part of the name. */
sluice_status_t sluice_strip_prefix(const char **name, const sluice_fs_t **fs);
