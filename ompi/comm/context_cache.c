#include "ompi/comm/context_cache.h"

#include "ompi/comm/allreduce.h"
#include "ompi/comm/allreduce_shm.h"
#include "ompi/comm/tuning.h"
#include "ompi/host/host.h"
#include "ompi/host/mpi_error.h"
#include "opal/shmem.h"
#include "opal/worker.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    sluice_comm_t comm; /* first, so that a context converts to its entry */
    char *shared_memory;
    _Atomic int64_t private_counter; /* the shared counter of a single rank */
    struct cache *cache;
    MPI_Comm last_user_comm; /* only for comparison: it may have been freed */
    bool is_in_use;
} entry_t;

/* Threads may open and close files in different orders on different ranks, so their caches may differ. */
typedef struct cache {
    entry_t *entries[SLUICE_CACHED_CONTEXTS_MAX];
} cache_t;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* of the caches, and of `cache` and `is_in_use` */

static void free_communicators(sluice_comm_t *comm)
{
    if (comm->mpi_comm == MPI_COMM_NULL || sluice_host_is_finalized())
        return;
    if (comm->node_comm != comm->mpi_comm)
        PMPI_Comm_free(&comm->node_comm);
    PMPI_Comm_free(&comm->mpi_comm);
}

static void destroy_entry(entry_t *entry)
{
    sluice_attachment_replace(&entry->comm.aggregator_map, (sluice_attachment_t){});
    sluice_attachment_replace(&entry->comm.small_write_buffer, (sluice_attachment_t){});
    sluice_attachment_replace(&entry->comm.small_write_slots, (sluice_attachment_t){});
    sluice_shmem_detach(entry->shared_memory);
    free_communicators(&entry->comm);
    free(entry);
}

static int delete_cache(MPI_Comm, int, void *attribute, void *)
{
    cache_t *cache = attribute;
    for (int i = 0; cache && i < SLUICE_CACHED_CONTEXTS_MAX; i++) {
        entry_t *entry = cache->entries[i];
        if (!entry)
            continue;
        pthread_mutex_lock(&mutex);
        entry->cache = nullptr;
        bool is_idle = !entry->is_in_use;
        pthread_mutex_unlock(&mutex);
        if (is_idle)
            destroy_entry(entry);
    }
    free(cache);
    return MPI_SUCCESS;
}

void *sluice_comm_share_memory(sluice_comm_t *comm, int64_t bytes)
{
    sluice_shmem_key_t key = {.id = -1};
    void *memory = comm->rank == 0 ? sluice_shmem_create(bytes, &key) : nullptr;
    sluice_reduction_t root = {.max = {key.id, key.cookie, key.offset}};
    sluice_status_t status = sluice_allreduce(comm, SLUICE_OK, &root);
    if (!status && comm->rank > 0)
        memory = sluice_shmem_attach(&(sluice_shmem_key_t){root.max[0], root.max[1], root.max[2]});
    if (sluice_allreduce_status(comm, memory ? status : SLUICE_ERR_NO_MEM) == SLUICE_OK)
        return memory;
    sluice_error_clear();
    sluice_shmem_detach(memory);
    return nullptr;
}

/* mpirun binds a rank to one core, and I/O overlaps with computation only on another. The cores of the other
 * ranks on this node are the only ones that are known to belong to the job. */
static sluice_status_t share_cpus(sluice_comm_t *comm)
{
    int local_size;
    cpu_set_t cpus = {};
    sched_getaffinity(0, sizeof cpus, &cpus);
    SLUICE_TRY(sluice_check_mpi(
        PMPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, comm->node_comm)));
    sluice_worker_add_cpus(&cpus);
    PMPI_Comm_size(comm->node_comm, &local_size);
    comm->is_oversubscribed |= CPU_COUNT(&cpus) > 0 && local_size > CPU_COUNT(&cpus);
    return SLUICE_OK;
}

/* MPI_Comm_dup would keep copies of the user's attributes for as long as the context is cached. */
static sluice_status_t dup_without_attributes(MPI_Comm comm, MPI_Comm *copy)
{
    MPI_Group group;
    SLUICE_TRY(sluice_check_mpi(PMPI_Comm_group(comm, &group)));
    int result = PMPI_Comm_create(comm, group, copy);
    PMPI_Group_free(&group);
    return sluice_check_mpi(result);
}

/* Open MPI 5.0's coll han creates sub-communicators, and frees them twice if MPI_Finalize finds their parent
 * still allocated, as a cached one is. */
static sluice_status_t exclude_coll_han(MPI_Comm *comm)
{
    MPI_Comm original = *comm;
    MPI_Info info;
    SLUICE_TRY(sluice_check_mpi(PMPI_Info_create(&info)));
    PMPI_Info_set(info, "ompi_comm_coll_preference", "^han");
    int result = PMPI_Comm_dup_with_info(original, info, comm);
    PMPI_Info_free(&info);
    if (result != MPI_SUCCESS)
        *comm = MPI_COMM_NULL;
    PMPI_Comm_free(&original);
    return sluice_check_mpi(result);
}

static sluice_status_t create_communicators(MPI_Comm user_comm, sluice_comm_t *comm)
{
    SLUICE_TRY(dup_without_attributes(user_comm, &comm->mpi_comm));
    PMPI_Comm_set_errhandler(comm->mpi_comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(user_comm, &comm->rank);
    PMPI_Comm_size(user_comm, &comm->rank_count);
    bool spans_nodes = sluice_host_spans_nodes(comm->mpi_comm);
    sluice_status_t status = spans_nodes ? exclude_coll_han(&comm->mpi_comm) : SLUICE_OK;
    comm->node_comm = comm->mpi_comm;
    if (!status && spans_nodes)
        status = sluice_check_mpi(
            PMPI_Comm_split_type(comm->mpi_comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm->node_comm));
    return status ? status : share_cpus(comm);
}

/* The counter has the first cache line. Without shared memory, the context uses messages. */
static void attach_shared_memory(entry_t *entry)
{
    sluice_comm_t *comm = &entry->comm;
    entry->shared_memory =
        sluice_comm_share_memory(comm, SLUICE_CACHE_LINE + sluice_shm_allreduce_get_size(comm->rank_count));
    comm->shared_counter = (void *)entry->shared_memory;
    comm->reduce_slots = entry->shared_memory ? (void *)(entry->shared_memory + SLUICE_CACHE_LINE) : nullptr;
}

/* Every rank takes part in each collective step, even one that has no memory for the result. */
static sluice_status_t create_entry(MPI_Comm user_comm, entry_t **result)
{
    sluice_comm_t comm = {.mpi_comm = MPI_COMM_NULL, .is_oversubscribed = sluice_host_is_oversubscribed()};
    entry_t *entry = malloc(sizeof *entry);
    int local_rank = 0;
    sluice_status_t status = create_communicators(user_comm, &comm);
    if (!status)
        PMPI_Comm_rank(comm.node_comm, &local_rank);
    sluice_reduction_t all = {.sum = {local_rank == 0},
                              .max = {comm.rank == 0 ? sluice_generate_unique_id() : 0}};
    if (!status)
        status = sluice_allreduce(&comm, entry ? SLUICE_OK : sluice_fail_memory(), &all);
    if (status || !entry) {
        free_communicators(&comm);
        free(entry);
        return sluice_keep_first_error(status, SLUICE_ERR_NO_MEM);
    }
    comm.node_count = (int)all.sum[0];
    comm.open_id = all.max[0];
    *entry = (entry_t){comm, .last_user_comm = user_comm, .is_in_use = true};
    if (comm.rank_count == 1)
        entry->comm.shared_counter = &entry->private_counter;
    else if (comm.node_count == 1)
        attach_shared_memory(entry);
    *result = entry;
    return SLUICE_OK;
}

/* HDF5 opens each file on a new duplicate, so duplicates of a predefined communicator share its cache.
 * Returns nullptr without memory, and between jobs: there MPI_Finalize communicates on every communicator
 * that is left, with processes that may have exited. */
static cache_t *find_cache(MPI_Comm user_comm)
{
    static pthread_mutex_t attribute_mutex = PTHREAD_MUTEX_INITIALIZER;
    static int keyval, keyval_generation;
    MPI_Comm owner = sluice_host_get_predefined_comm(user_comm);
    cache_t *cache = nullptr;
    int is_found;
    pthread_mutex_lock(&attribute_mutex);
    if (keyval_generation != sluice_host_get_generation())
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_cache, &keyval, nullptr);
    keyval_generation = sluice_host_get_generation();
    PMPI_Comm_get_attr(owner, keyval, &cache, &is_found);
    if (!is_found && !sluice_host_is_dynamic(owner) && (cache = calloc(1, sizeof *cache)))
        PMPI_Comm_set_attr(owner, keyval, cache);
    pthread_mutex_unlock(&attribute_mutex);
    return cache;
}

/* Prefers the entry that `user_comm` used last, so that each thread's choice agrees between ranks. */
static entry_t *reserve_idle_entry(cache_t *cache, MPI_Comm user_comm)
{
    entry_t *best = nullptr;
    pthread_mutex_lock(&mutex);
    for (int i = 0; cache && i < SLUICE_CACHED_CONTEXTS_MAX; i++) {
        entry_t *entry = cache->entries[i];
        if (entry && !entry->is_in_use &&
            (!best || (entry->last_user_comm == user_comm && best->last_user_comm != user_comm)))
            best = entry;
    }
    if (best) {
        best->is_in_use = true;
        best->last_user_comm = user_comm;
    }
    pthread_mutex_unlock(&mutex);
    return best;
}

/* Either entry may be nullptr. */
static void replace_entry(cache_t *cache, entry_t *old_entry, entry_t *new_entry)
{
    pthread_mutex_lock(&mutex);
    for (int i = 0; cache && i < SLUICE_CACHED_CONTEXTS_MAX; i++)
        if (cache->entries[i] == old_entry) {
            cache->entries[i] = new_entry;
            if (new_entry)
                new_entry->cache = cache;
            break;
        }
    pthread_mutex_unlock(&mutex);
    if (old_entry)
        destroy_entry(old_entry);
}

/* The standard requires the program to order the opens on one communicator. On MPI_COMM_SELF, threads seldom
 * do. */
static sluice_status_t create_entry_serialized(MPI_Comm user_comm, entry_t **entry)
{
    static pthread_mutex_t self_mutex = PTHREAD_MUTEX_INITIALIZER;
    int rank_count;
    PMPI_Comm_size(user_comm, &rank_count);
    if (rank_count > 1)
        return create_entry(user_comm, entry);
    pthread_mutex_lock(&self_mutex);
    sluice_status_t status = create_entry(user_comm, entry);
    pthread_mutex_unlock(&self_mutex);
    return status;
}

/* Until the ranks know that they have reserved the same context, only MPI's own allreduce can run. It also
 * compares their access modes, before any of them creates a file. */
sluice_status_t sluice_comm_acquire(MPI_Comm user_comm, int amode, sluice_comm_t **comm, bool *is_same_amode)
{
    cache_t *cache = find_cache(user_comm);
    entry_t *cached = reserve_idle_entry(cache, user_comm), *created = nullptr;
    int64_t id = cached ? cached->comm.open_id : 0, bits[] = {id, ~id, amode, ~amode};
    sluice_status_t status =
        sluice_check_mpi(PMPI_Allreduce(MPI_IN_PLACE, bits, 4, MPI_INT64_T, MPI_BAND, user_comm));
    *is_same_amode = bits[2] == ~bits[3];
    if (!status && cached && bits[0] == ~bits[1]) {
        cached->comm.open_id++;
        *comm = &cached->comm;
        return SLUICE_OK;
    }
    if (!status)
        status = create_entry_serialized(user_comm, &created);
    replace_entry(cache, cached, created);
    *comm = (sluice_comm_t *)created;
    return status;
}

void sluice_comm_release(sluice_comm_t *comm)
{
    entry_t *entry = (entry_t *)comm;
    pthread_mutex_lock(&mutex);
    entry->is_in_use = false;
    bool is_cached = entry->cache != nullptr;
    pthread_mutex_unlock(&mutex);
    if (!is_cached)
        destroy_entry(entry);
}
