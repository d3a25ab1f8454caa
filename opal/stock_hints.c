/* The hints of ROMIO and ompio that have another name in Sluice, or no effect. */
#include "opal/hints.h"

#include <strings.h>

/* ompio reads the first two on Lustre if the standard key is absent. PnetCDF documents the last. */
static const struct {
    const char *alias, *standard_key;
} aliases[] = {{"stripe_size", "striping_unit"},
               {"stripe_width", "striping_factor"},
               {"start_iodevice", "romio_lustre_start_iodevice"}};

const char *const sluice_unused_hint_keys[] = {
    /* Reserved by the MPI standard. */
    "access_style", "cb_block_size", "chunked", "chunked_item", "chunked_size", "io_node_list", "nb_proc",
    "num_io_nodes",
    /* ROMIO 3.2.1 and 3.4.1: the common code. */
    "romio_cb_alltoall", "romio_cb_ds_threshold", "romio_cb_fr_alignment", "romio_cb_fr_type", "romio_cb_pfr",
    "romio_min_fdomain_size", "romio_no_indep_rw",
    /* Its drivers for Lustre and XFS. */
    "direct_read", "direct_write", "romio_lustre_cb_lock_ahead_flags",
    "romio_lustre_cb_lock_ahead_num_extents", "romio_lustre_cb_lock_ahead_read",
    "romio_lustre_cb_lock_ahead_write", "romio_lustre_coll_threshold", "romio_lustre_ds_in_coll",
    /* Those for PanFS, DAOS and PVFS. */
    "panfs_concurrent_write", "panfs_layout_encoding", "panfs_layout_max_faults",
    "panfs_layout_parity_stripe_depth", "panfs_layout_parity_stripe_width", "panfs_layout_stripe_unit",
    "panfs_layout_total_num_comps", "panfs_layout_type", "panfs_layout_visit_policy", "romio_daos_chunk_size",
    "romio_daos_obj_class", "romio_pvfs2_debugmask", "romio_pvfs2_distribution_name",
    "romio_pvfs2_dtype_read", "romio_pvfs2_dtype_write", "romio_pvfs2_listio_read",
    "romio_pvfs2_listio_write", "romio_pvfs2_posix_read", "romio_pvfs2_posix_write", "romio_pvfs_listio_read",
    "romio_pvfs_listio_write",
    /* Those for PFS and GridFTP. */
    "pfs_svr_buf", "ftp_control_mode", "parallelism", "striped_ftp", "tcp_buffer", "transfer_type", nullptr};

const char *sluice_hint_get_standard_key(const char *key)
{
    for (int i = 0; i < SLUICE_COUNT_OF(aliases); i++)
        if (strcasecmp(aliases[i].alias, key) == 0)
            return aliases[i].standard_key;
    return key;
}

bool sluice_hint_is_unused(const char *key)
{
    for (const char *const *each = sluice_unused_hint_keys; *each; each++)
        if (strcasecmp(*each, key) == 0)
            return true;
    return false;
}
