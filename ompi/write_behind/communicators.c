#include "ompi/write_behind/communicators.h"

#include "ompi/comm/allreduce.h"
#include "ompi/host/host.h"
#include "ompi/host/intercept.h"
#include "ompi/write_behind/collective_flush.h"

#include <sched.h>
#include <stdlib.h>

/* An attribute. Only calls that are ordered on its communicator use it. */
typedef struct {
    bool is_armed;
    int64_t generation; /* at which `group` was last valid */
    sluice_flush_group_t group;
    sluice_backoff_t backoff;
} comm_state_t;

static _Atomic int64_t generation; /* changes whenever a file gains or loses its group_id */
static atomic_int reference_count; /* such files, and armed communicators */
static atomic_int arming_count;    /* threads that are deciding whether to arm MPI_COMM_WORLD */
static atomic_int keyval;

static void set_armed(comm_state_t *comm_state, bool is_armed)
{
    reference_count += is_armed - comm_state->is_armed;
    comm_state->is_armed = is_armed;
}

static int delete_comm_state(MPI_Comm, int, void *comm_state, void *)
{
    set_armed(comm_state, false);
    free(comm_state);
    return MPI_SUCCESS;
}

static comm_state_t *find_comm_state(MPI_Comm comm)
{
    comm_state_t *comm_state;
    int is_found = false;
    PMPI_Comm_get_attr(comm, keyval, &comm_state, &is_found);
    return is_found ? comm_state : nullptr;
}

/* With the cache's mutex. Returns nullptr without memory. */
static comm_state_t *ensure_comm_state(MPI_Comm comm)
{
    comm_state_t *comm_state = find_comm_state(comm);
    if (!comm_state && (comm_state = calloc(1, sizeof *comm_state)))
        PMPI_Comm_set_attr(comm, keyval, comm_state);
    return comm_state;
}

static bool has_group(MPI_Comm comm, MPI_Group expected)
{
    MPI_Group group;
    int relation, is_intercomm;
    PMPI_Comm_test_inter(comm, &is_intercomm);
    PMPI_Comm_group(comm, &group);
    PMPI_Group_compare(group, expected, &relation);
    PMPI_Group_free(&group);
    return relation == MPI_IDENT && !is_intercomm;
}

/* With the cache's mutex. */
static sluice_write_behind_t *find_congruent_file(MPI_Comm comm)
{
    sluice_write_behind_t *state;
    int64_t other_id = 0;
    LIST_FOREACH (state, &sluice_cached_files, link) {
        if (!state->group_id || state->group_id == other_id)
            continue;
        if (has_group(comm, state->group))
            break;
        other_id = state->group_id;
    }
    return state;
}

/* Returns the communicator's attribute, if it has one. */
static comm_state_t *find_flush_group(MPI_Comm comm, sluice_flush_group_t *group)
{
    comm_state_t *comm_state = find_comm_state(comm);
    *group = comm_state ? comm_state->group : (sluice_flush_group_t){.user_comm = comm};
    if ((comm_state && comm_state->generation == generation) || !sluice_cache_lock())
        return comm_state;
    const sluice_write_behind_t *file = find_congruent_file(comm);
    comm_state = ensure_comm_state(comm);
    *group = (sluice_flush_group_t){nullptr, comm, file ? file->group_id : 0, !file || file->is_threaded,
                                    comm_state ? &comm_state->backoff : nullptr};
    if (comm_state) {
        comm_state->generation = generation;
        comm_state->group = *group;
    }
    sluice_cache_unlock();
    return comm_state;
}

static void flush_before_collective(MPI_Comm comm)
{
    while (comm == MPI_COMM_WORLD && arming_count > 0)
        sched_yield();
    if (reference_count > 0 && comm != MPI_COMM_NULL && comm != MPI_COMM_SELF &&
        !sluice_host_is_finalized()) {
        sluice_flush_group_t group;
        comm_state_t *comm_state = find_flush_group(comm, &group);
        bool is_armed = comm_state && comm_state->is_armed;
        if ((is_armed || (group.group_id && !group.is_threaded)) && !sluice_collective_flush_run(&group) &&
            is_armed)
            set_armed(comm_state, false);
    }
    sluice_cache_flush_if_pending();
}

/* With the cache's mutex. */
static void join_group(sluice_write_behind_t *state, MPI_Comm user_comm, bool is_threaded)
{
    static int keyval_generation;
    if (keyval_generation != sluice_host_get_generation()) {
        int new_keyval;
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_comm_state, &new_keyval, nullptr);
        keyval = new_keyval;
        keyval_generation = sluice_host_get_generation();
    }
    const sluice_write_behind_t *congruent = find_congruent_file(user_comm);
    PMPI_Comm_group(user_comm, &state->group);
    generation++;
    state->group_id = congruent ? congruent->group_id : generation;
    state->is_threaded = is_threaded;
    reference_count++;
    sluice_intercept->flush_collectively = flush_before_collective;
}

void sluice_communicators_remove_file(sluice_write_behind_t *state)
{
    if (!state->group_id)
        return;
    if (!sluice_host_is_finalized())
        PMPI_Group_free(&state->group);
    state->group_id = 0;
    generation++;
    reference_count--;
}

sluice_status_t sluice_communicators_add_file(sluice_file_t *file, MPI_Comm user_comm, bool is_threaded,
                                              sluice_status_t status)
{
    sluice_write_behind_t *state = file->write_behind;
    comm_state_t *comm_state = nullptr, *world_state = nullptr;
    if (!status && sluice_cache_lock()) {
        join_group(state, user_comm, is_threaded);
        if (is_threaded && !(comm_state = ensure_comm_state(user_comm)))
            status = sluice_fail_memory();
        if (is_threaded && !sluice_host_has_finalize_begun() && has_group(MPI_COMM_WORLD, state->group))
            world_state = ensure_comm_state(MPI_COMM_WORLD);
        sluice_cache_unlock();
    }
    /* A call on MPI_COMM_WORLD that is not counted yet waits for the decision. All ranks are in this open. */
    arming_count += world_state != nullptr;
    int64_t world_call_counter = sluice_intercept->world_call_counter;
    sluice_reduction_t all = {.flags = !world_state || world_call_counter % SLUICE_WORLD_CALL,
                              .min = {world_call_counter},
                              .max = {world_call_counter}};
    status = sluice_allreduce(file->comm, status, &all);
    if (!status && comm_state)
        set_armed(comm_state, true);
    if (!status && world_state && !all.flags && all.min[0] == all.max[0])
        set_armed(world_state, true);
    arming_count -= world_state != nullptr;
    if (status && state && sluice_cache_lock()) {
        sluice_communicators_remove_file(state);
        sluice_cache_unlock();
    }
    return status;
}
