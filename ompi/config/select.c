#include "ompi/config/select.h"

#include "mca/sharedfp/sharedfp.h"

#include <fnmatch.h>
#include <stdio.h>

sluice_status_t sluice_select(sluice_framework_id_t id, const sluice_query_t *query, bool should_log,
                              const sluice_component_entry_t **entry)
{
    sluice_ranking_t ranking = {};
    const sluice_framework_t *framework = &sluice_config.frameworks[id];
    SLUICE_TRY(sluice_framework_rank(framework, query, query->path, should_log, &ranking));
    *entry = ranking.entries[0];
    return SLUICE_OK;
}

sluice_status_t sluice_rank_sharedfp(const sluice_query_t *query, sluice_ranking_t *ranking)
{
    const sluice_framework_t *framework = &sluice_config.frameworks[SLUICE_SHAREDFP];
    ranking->needs_full_order = false;
    SLUICE_TRY(sluice_framework_rank(framework, query, query->path, true, ranking));
    /* Only a component with an open function can fail there, so only then do the others matter. */
    ranking->needs_full_order = ((const sluice_sharedfp_t *)ranking->entries[0]->component)->open;
    return ranking->needs_full_order ? sluice_framework_rank(framework, query, query->path, false, ranking)
                                     : SLUICE_OK;
}

/* The prefixes of ROMIO's drivers, past and present, after which the name is the path of a mounted file. */
static const char romio_prefixes[] = "@(bg|bgl|bglockless|daos|gpfs|hfs|ime|lustre|nfs|panfs|pfs|piofs|"
                                     "pvfs|pvfs2|quobyte|sfs|ufs|xfs|zoidfs)";
/* After the first two, the name is a URL. The testfs driver accesses no file. */
static const char unsupported_prefixes[] = "@(ftp|gsiftp|testfs)";

sluice_status_t sluice_strip_prefix(const char **name, const sluice_fs_t **fs)
{
    char prefix[32];
    size_t length = strcspn(*name, ":/");
    *fs = nullptr;
    if ((*name)[length] != ':' || length >= sizeof prefix)
        return SLUICE_OK;
    snprintf(prefix, length + 1, "%s", *name);
    auto entry = sluice_framework_find(&sluice_config.frameworks[SLUICE_FS], prefix);
    if (entry)
        *fs = (const sluice_fs_t *)entry->component;
    else if (fnmatch(unsupported_prefixes, prefix, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return sluice_fail(SLUICE_ERR_BAD_FILE,
                           "the ROMIO prefix \"%s:\" is not supported; "
                           "for a file of this name, prepend \"./\"",
                           prefix);
    else if (fnmatch(romio_prefixes, prefix, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return SLUICE_OK;
    *name += length + 1;
    return SLUICE_OK;
}

sluice_status_t sluice_check_component_lists(const sluice_query_t *query)
{
    static const sluice_framework_id_t ids[] = {SLUICE_FBTL, SLUICE_FCOLL, SLUICE_SHAREDFP};
    for (int i = 0; i < SLUICE_COUNT_OF(ids); i++) {
        const sluice_framework_t *framework = &sluice_config.frameworks[ids[i]];
        const sluice_component_entry_t *entry = framework->entries, *end = entry + framework->count;
        while (entry < end && entry->is_excluded)
            entry++;
        if (entry == end)
            return sluice_select(ids[i], query, true, &entry);
    }
    return SLUICE_OK;
}

sluice_status_t sluice_select_fs(const sluice_query_t *query, bool should_log, const sluice_fs_t **fs)
{
    if (*fs)
        return SLUICE_OK;
    const sluice_component_entry_t *entry;
    SLUICE_TRY(sluice_select(SLUICE_FS, query, should_log, &entry));
    *fs = (const sluice_fs_t *)entry->component;
    return SLUICE_OK;
}
