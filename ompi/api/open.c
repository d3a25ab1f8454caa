/* MPI_File_open. It takes two reductions: in the first, rank 0 sends what it has opened and selected, and in
 * the second the ranks check that they have opened the same file. */
#include "ompi/storage/open.h"
#include "ompi/api/close.h"
#include "ompi/api/hints.h"
#include "ompi/api/profile_hooks.h"
#include "ompi/async/rendezvous.h"
#include "ompi/collective/aggregator_map.h"
#include "ompi/collective/collective.h"
#include "ompi/collective/small_write_shm.h"
#include "ompi/comm/context_cache.h"
#include "ompi/config/select.h"
#include "ompi/host/host.h"
#include "ompi/host/intercept.h"
#include "ompi/pointer/individual_pointer.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/storage/identity.h"
#include "ompi/storage/sieve.h"
#include "ompi/write_behind/write_behind.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A handle and its opaque parts, in one allocation. */
typedef struct {
    sluice_file_t file;
    sluice_shared_pointer_t shared_pointer;
    sluice_collective_state_t collective;
    sluice_small_write_state_t small_write;
    sluice_rendezvous_t rendezvous;
    sluice_write_behind_t write_behind;
} allocation_t;

/* The maxima of the first reduction. All but the hash, which is also its minimum, come from rank 0. */
enum { HINTS_HASH, FCOLL_ID, SHAREDFP_ID, FILE_SIZE, IDENTITY_KEY };

/* The program may change its working directory before the file is closed. */
static sluice_status_t store_absolute_path(sluice_file_t *file, const char *path)
{
    char directory[PATH_MAX];
    bool is_relative = path[0] != '/' && getcwd(directory, sizeof directory);
    if (asprintf(&file->path, "%s%s%s", is_relative ? directory : "", is_relative ? "/" : "", path) >= 0)
        return SLUICE_OK;
    file->path = nullptr;
    return sluice_fail_memory();
}

static sluice_status_t prepare_query(sluice_file_t *file, sluice_info_t info, sluice_query_t *query)
{
    const sluice_fs_t *fs;
    SLUICE_TRY(sluice_strip_prefix(&query->path, &fs));
    file->backend = sluice_backend_init(fs);
    SLUICE_TRY(store_absolute_path(file, query->path));
    sluice_file_init_hints(file, info);
    return SLUICE_OK;
}

static sluice_status_t open_backend(sluice_file_t *file, sluice_query_t *query)
{
    SLUICE_TRY(sluice_backend_open(&file->backend, query, file->path, file->amode, file->comm->rank == 0));
    sluice_file_update_striping_hints(file);
    return SLUICE_OK;
}

static sluice_status_t open_on_root(sluice_file_t *file, sluice_query_t *query,
                                    sluice_ranking_t *sharedfp_ranking, sluice_reduction_t *result)
{
    const sluice_component_entry_t *fcoll;
    SLUICE_TRY(open_backend(file, query));
    SLUICE_TRY(sluice_select(SLUICE_FCOLL, query, true, &fcoll));
    SLUICE_TRY(sluice_rank_sharedfp(query, sharedfp_ranking));
    result->max[FCOLL_ID] = sluice_component_get_id(fcoll);
    result->max[SHAREDFP_ID] = sluice_component_get_id(sharedfp_ranking->entries[0]);
    result->max[FILE_SIZE] = file->backend.storage.size_at_open;
    result->max[IDENTITY_KEY] = sluice_get_identity_key(file->comm, &file->backend, file->path);
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE) {
        /* The directory may be renamed before the close. Without this descriptor, the path is used. */
        char copy[PATH_MAX];
        snprintf(copy, sizeof copy, "%s", query->path);
        file->parent_fd = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    return SLUICE_OK;
}

static sluice_status_t open_on_all(sluice_file_t *file, sluice_query_t *query, const sluice_reduction_t *root)
{
    auto fcoll = sluice_framework_find_id(&sluice_config.frameworks[SLUICE_FCOLL], root->max[FCOLL_ID]);
    if (!fcoll)
        return sluice_fail(SLUICE_ERR_NOT_SAME, "this rank lacks the fcoll component that rank 0 selected");
    file->fcoll = (const sluice_fcoll_t *)fcoll->component;
    int64_t position = file->amode & MPI_MODE_APPEND ? root->max[FILE_SIZE] : 0;
    sluice_individual_pointer_set(file, position);
    sluice_small_write_set_file_size(file, root->max[FILE_SIZE]);
    if (!file->backend.fbtl)
        SLUICE_TRY(open_backend(file, query));
    return sluice_shared_pointer_start(file, root->max[SHAREDFP_ID], position);
}

/* A rank may have reached another file than rank 0 through a stale directory entry. */
static sluice_status_t reopen_if_stale(sluice_file_t *file, sluice_query_t *query)
{
    struct stat info;
    if (!sluice_fs_revalidate_path(query->path, query->magic) || stat(query->path, &info) != 0 ||
        info.st_ino == file->backend.id.inode)
        return SLUICE_OK;
    SLUICE_TRY(sluice_backend_close(&file->backend));
    return open_backend(file, query);
}

/* Collective. */
static sluice_status_t check_same_file(sluice_file_t *file, sluice_query_t *query)
{
    sluice_identity_t root;
    SLUICE_TRY(sluice_broadcast_identity(file->comm, &file->backend, &root));
    sluice_status_t status =
        file->backend.id.inode == root.id.inode ? SLUICE_OK : reopen_if_stale(file, query);
    return sluice_allreduce_status(
        file->comm, status ? status : sluice_check_identity(file->comm, &file->backend, &root));
}

/* Only rank 0 may create the file, and the others do not even look its name up meanwhile: on GlusterFS that
 * can make the creation fail. */
static sluice_status_t open_collectively(sluice_file_t *file, MPI_Comm user_comm, const char *filename,
                                         sluice_info_t info, sluice_status_t status)
{
    sluice_comm_t *comm = file->comm;
    sluice_query_t query = {filename,
                            &file->hints,
                            comm->rank_count,
                            comm->node_count,
                            .has_shared_memory = comm->shared_counter,
                            .services = &sluice_sharedfp_services};
    sluice_ranking_t sharedfp_ranking = {};
    if (!status)
        status = prepare_query(file, info, &query);
    int64_t hints_hash = sluice_hash_bytes(&file->hints, sizeof file->hints);
    sluice_reduction_t root = {sluice_write_behind_get_flags(&file->hints), .min = {hints_hash},
                               .max = {hints_hash}};
    if (!status && comm->rank == 0)
        status = open_on_root(file, &query, &sharedfp_ranking, &root);
    else if (!status && !(file->amode & MPI_MODE_CREATE))
        status = open_backend(file, &query);
    bool is_relaxed = !status && comm->rank == 0 && comm->rank_count > 1 && file->amode & MPI_MODE_CREATE &&
                      sluice_backend_relax_permissions(&file->backend, query.path);
    status = sluice_allreduce(comm, status, &root);
    if (!status && root.min[HINTS_HASH] != root.max[HINTS_HASH])
        status = sluice_file_broadcast_hints(file);

    enum { LACKS_MAP = 1, IS_THREADED = 2, IS_RELAXED = 4, IDENTITY_DIFFERS = 8, REQUESTS_SIEVING = 16 };
    sluice_reduction_t any = {
        .flags = LACKS_MAP * !sluice_aggregator_map_matches(comm, file->hints.cb_config_list, true) |
                 IS_THREADED * sluice_host_is_threaded() | IS_RELAXED * is_relaxed};
    if (!status) {
        status = open_on_all(file, &query, &root);
        if (!status && sluice_get_identity_key(comm, &file->backend, file->path) != root.max[IDENTITY_KEY])
            any.flags |= IDENTITY_DIFFERS;
        if (!status && sluice_sieve_is_requested(&file->backend, file->amode, false))
            any.flags |= REQUESTS_SIEVING;
        status = sluice_allreduce(comm, status, &any);
    }
    if (!status && any.flags & IDENTITY_DIFFERS)
        status = check_same_file(file, &query);
    sluice_status_t restore_status =
        is_relaxed ? sluice_backend_restore_permissions(&file->backend) : SLUICE_OK;
    SLUICE_TRY(status);
    if (any.flags & IS_RELAXED)
        SLUICE_TRY(sluice_allreduce_status(comm, restore_status));
    SLUICE_TRY(sluice_sieve_configure(comm, &file->backend, any.flags & REQUESTS_SIEVING));
    SLUICE_TRY(sluice_shared_pointer_open(file, &sharedfp_ranking, any.flags & IS_THREADED));
    if (sluice_has_planner(file) && any.flags & LACKS_MAP)
        SLUICE_TRY(sluice_aggregator_map_create(comm, file->hints.cb_config_list, true));
    sluice_write_behind_open(file, user_comm, root.flags, any.flags & IS_THREADED);
    return SLUICE_OK;
}

static sluice_file_t *create_handle(sluice_comm_t *comm, int amode, MPI_File handle)
{
    allocation_t *parts = calloc(1, sizeof *parts);
    if (!parts)
        return nullptr;
    parts->file = (sluice_file_t){.handle = handle,
                                  .amode = amode,
                                  .parent_fd = -1,
                                  .comm = comm,
                                  .backend = sluice_backend_init(nullptr),
                                  .view = sluice_view_get_default(),
                                  .shared_pointer = &parts->shared_pointer,
                                  .collective = &parts->collective,
                                  .small_write = &parts->small_write,
                                  .rendezvous = &parts->rendezvous,
                                  .write_behind = sluice_intercept->build ? &parts->write_behind : nullptr};
    sluice_collective_init(&parts->file);
    sluice_rendezvous_init(&parts->rendezvous, comm, SLUICE_TAG_RENDEZVOUS);
    return &parts->file;
}

int sluice_file_open(MPI_Comm user_comm, const char *filename, int amode, sluice_info_t info, MPI_File handle,
                     sluice_file_t **result)
{
    sluice_comm_t *comm;
    bool is_same_amode;
    sluice_config_load();
    sluice_intercept_attach();
    int64_t start_time = sluice_profile_start_open();
    sluice_status_t status = sluice_comm_acquire(user_comm, amode, &comm, &is_same_amode);
    sluice_file_t *file = status ? nullptr : create_handle(comm, amode, handle);
    if (file) {
        status = open_collectively(file, user_comm, filename, info, sluice_check_amode(amode, is_same_amode));
    } else if (!status) {
        status = sluice_allreduce_status(comm, sluice_fail_memory());
        sluice_comm_release(comm);
    }
    if (file && status) {
        (void)sluice_shared_pointer_close(file, false);
        (void)sluice_backend_close(&file->backend);
        sluice_file_free(file);
    } else if (file) {
        sluice_profile_finish_open(file, start_time);
        *result = file;
    }
    return sluice_report_mpi_error(status, filename, "MPI_File_open");
}
