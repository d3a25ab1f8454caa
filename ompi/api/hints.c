/* A file's hints and selected components, as MPI info keys. */
#include "config.h"

#include "ompi/api/hints.h"

#include "ompi/config/config.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/write_behind/write_behind.h"

#include <strings.h>

/* A search for a key, and for its value unless that is nullptr. */
typedef struct {
    const char *key, *value;
    bool is_found;
} search_t;

static void match_entry(void *argument, const char *key, const char *value)
{
    search_t *search = argument;
    search->is_found |= search->value
                            ? value && strcmp(key, search->key) == 0 && strcmp(value, search->value) == 0
                            : strcasecmp(key, search->key) == 0;
}

static bool is_overridden_alias(const char *key, sluice_info_t info)
{
    search_t search = {.key = sluice_hint_get_standard_key(key)};
    if (search.key != key && info.for_each)
        info.for_each(info.object, match_entry, &search);
    return search.is_found;
}

typedef struct {
    sluice_file_t *file;
    sluice_info_t info; /* that has the keys, if any */
    bool is_applied;    /* any of them */
} update_t;

static void apply_hint(void *argument, const char *key, const char *value)
{
    update_t *update = argument;
    sluice_file_t *file = update->file;
    const sluice_hint_t *hint = sluice_hint_find(key);
    bool is_root = file->comm->rank == 0;
    sluice_hint_result_t result = SLUICE_HINT_REJECTED;
    if (hint && hint->is_open_only && file->backend.fbtl)
        result = SLUICE_HINT_OPEN_ONLY;
    else if (is_overridden_alias(key, update->info))
        result = SLUICE_HINT_OVERRIDDEN;
    else if (hint && sluice_hint_set(&file->hints, hint, value, is_root))
        result = SLUICE_HINT_APPLIED;
    if (sluice_config.verbose_hints > (is_root ? 0 : 1))
        sluice_hint_log_result(file->path, key, value, result);
    update->is_applied |= result == SLUICE_HINT_APPLIED;
}

bool sluice_file_set_info(sluice_file_t *file, sluice_info_t info)
{
    update_t update = {file, info, false};
    info.for_each(info.object, apply_hint, &update);
    return update.is_applied;
}

bool sluice_file_set_hint(sluice_file_t *file, const char *key, const char *value)
{
    update_t update = {.file = file};
    apply_hint(&update, key, value);
    /* Only cb_nodes may be applied and yet differ from the value in effect: there may be fewer ranks. */
    search_t search = {key, value, update.is_applied && strcmp(key, "cb_nodes") != 0};
    if (!search.is_found)
        sluice_file_get_info(file, match_entry, &search);
    return search.is_found;
}

void sluice_file_init_hints(sluice_file_t *file, sluice_info_t info)
{
    file->hints = sluice_config.hints;
    if (file->comm->rank == 0)
        sluice_hints_read_user_file(&file->hints, sluice_config_get_hints_log_level(true));
    sluice_file_set_info(file, info);
}

sluice_status_t sluice_file_broadcast_hints(sluice_file_t *file)
{
    return sluice_check_mpi(PMPI_Bcast(&file->hints, sizeof file->hints, MPI_BYTE, 0, file->comm->mpi_comm));
}

void sluice_file_update_striping_hints(sluice_file_t *file)
{
    const sluice_traits_t *traits = &file->backend.storage.traits;
    if (traits->stripe_size > 0) {
        file->hints.striping_unit = traits->stripe_size;
        file->hints.striping_factor = traits->stripe_count;
    }
}

/* Programs read cb_nodes to divide their work, so it has a value even when each call chooses its own. */
static int64_t count_typical_aggregators(const sluice_file_t *file)
{
    const sluice_traits_t *traits = &file->backend.storage.traits;
    const sluice_comm_t *comm = file->comm;
    sluice_access_pattern_t pattern = {.is_local = traits->is_local,
                                       .has_target_locks = traits->has_target_locks && comm->node_count > 1,
                                       .rank_count = comm->rank_count,
                                       .node_count = comm->node_count,
                                       .requested_aggregators = file->hints.cb_nodes,
                                       .stripe_count = traits->stripe_count,
                                       .aggregators_per_stripe =
                                           sluice_min(file->hints.co_ratio, comm->rank_count)};
    return sluice_min(sluice_fcoll_count_aggregators(&pattern, INT64_MAX), comm->rank_count);
}

void sluice_file_get_info(const sluice_file_t *file, sluice_info_visitor_t *visit, void *argument)
{
    visit(argument, "sluice_version", PACKAGE_VERSION);
    visit(argument, "sluice_fs", file->backend.storage.fs->base.name);
    visit(argument, "sluice_fbtl", file->backend.fbtl->base.name);
    visit(argument, "sluice_fcoll", file->fcoll->base.name);
    visit(argument, "sluice_sharedfp", file->shared_pointer->component->base.name);

    sluice_hints_t hints = file->hints;
    hints.cb_nodes = count_typical_aggregators(file);
    if (file->backend.sieving.has_tested_locks && !file->backend.sieving.has_locks)
        hints.ds_write = SLUICE_DISABLE;
    hints.write_behind = sluice_write_behind_is_enabled(file) ? SLUICE_ENABLE : SLUICE_DISABLE;
    char text[SLUICE_HINT_LENGTH];
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        visit(argument, hint->key, sluice_hint_format_value(&hints, hint, text));

    /* In Open MPI 4.1, MPI_File_set_info passes on only the keys that are listed here. */
    for (const char *const *key = sluice_unused_hint_keys; sluice_config.verbose_hints > 0 && *key; key++)
        visit(argument, *key, nullptr);
}

/* MPI_Info_set would raise an error for an empty or a longer value. */
static void add_entry(void *info, const char *key, const char *value)
{
    if (value && *value && strlen(value) < MPI_MAX_INFO_VAL)
        PMPI_Info_set(*(MPI_Info *)info, key, value);
}

int sluice_file_create_info(const sluice_file_t *file, MPI_Info *info)
{
    int result = PMPI_Info_create(info);
    if (result == MPI_SUCCESS)
        sluice_file_get_info(file, add_entry, (void *)info);
    return result;
}
