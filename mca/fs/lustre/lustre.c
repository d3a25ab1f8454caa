/* fs lustre. Nodes are coherent through extent locks on each storage target, so a target that only one
 * aggregator accesses never revokes a lock. A file's striping is fixed at its creation. */
#include "mca/fs/lustre/client.h"
#include "mca/fs/lustre/create.h"

static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    return query->magic == SLUICE_LUSTRE_MAGIC || selection->is_user_requested ? nullptr
                                                                               : "the file is not on Lustre";
}

static bool lacks_global_locks(const sluice_query_t *query, const sluice_storage_t *storage)
{
    sluice_mount_t mount;
    if (!sluice_mount_find(storage, &mount) || sluice_mount_has_option(&mount, "flock"))
        return false;
    return query->node_count > 1 || !sluice_mount_has_option(&mount, "localflock");
}

static void describe_storage(const sluice_query_t *query, sluice_storage_t *storage)
{
    sluice_traits_t *traits = &storage->traits;
    if (query->magic != SLUICE_LUSTRE_MAGIC) {
        traits->has_incoherent_cache = true;
        return;
    }
    lustre_striping_t striping = lustre_get_file_striping(storage->fd, LUSTRE_LAST_COMPONENT);
    traits->stripe_size = striping.size ? striping.size : SLUICE_MIB;
    /* A component that is not yet instantiated has only the requested count. */
    traits->stripe_count =
        striping.count >= 0
            ? striping.count
            : sluice_min(-striping.count * lustre_count_targets(query->path), LUSTRE_MAX_STRIPE_COUNT);
    traits->has_target_locks = true;
    traits->lacks_global_locks = lacks_global_locks(query, storage);
}

/* The server chooses a component's targets, and so their number, at the first write to it. Until then, a
 * region is a single stripe, after which the layout is read again. */
static void get_region(const sluice_storage_t *storage, sluice_region_t *region)
{
    lustre_striping_t striping = lustre_get_file_striping(storage->fd, region->start);
    if (!striping.is_found)
        return;
    region->stripe_size = striping.size ? striping.size : region->stripe_size;
    region->stripe_count = striping.is_instantiated ? sluice_max(striping.count, 0) : 1;
    int64_t stripe_end = sluice_round_down(region->start, region->stripe_size) + region->stripe_size;
    region->end = striping.is_instantiated ? striping.end : sluice_min(striping.end, stripe_end);
}

static const sluice_parameter_t parameters[] = {
    {"stripe_size", SLUICE_SIZE, "0", &lustre_default_stripe_size,
     "Stripe size of a new file; 0 takes the default. The hint striping_unit overrides it"},
    {"stripe_width", SLUICE_INTEGER, "0", &lustre_default_stripe_count,
     "Stripe count of a new file; 0 takes the default, -1 every target. The hint striping_factor overrides "
     "it"},
    {}};

static const sluice_fs_t lustre = {
    .base =
        {.abi = SLUICE_ABI, .name = "lustre", .priority = 20, .query = query_file, .parameters = parameters},
    .open = lustre_open,
    .describe = describe_storage,
    .get_region = get_region,
};

SLUICE_COMPONENT(fs, lustre, lustre);
