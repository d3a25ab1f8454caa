#include "ompi/write_behind/collective_flush.h"

#include "ompi/collective/collective.h"
#include "ompi/comm/allreduce.h"
#include "ompi/host/intercept.h"
#include "ompi/write_behind/write_back.h"

/* The maxima of its reductions. An ID is a file's open_id, which is positive. */
enum { HIGHEST_ID, NEGATED_LOWEST_ID, HAS_WRITTEN, CANNOT_SKIP, LACKS_FILE, VALUE_COUNT };

static bool reduce_maxima(const sluice_flush_group_t *group, sluice_reduction_t *all)
{
    static_assert(VALUE_COUNT == SLUICE_COUNT_OF(all->max));
    if (!group->context)
        return PMPI_Allreduce(MPI_IN_PLACE, all->max, VALUE_COUNT, MPI_INT64_T, MPI_MAX, group->user_comm) ==
               MPI_SUCCESS;
    sluice_status_t status = sluice_allreduce(group->context, SLUICE_OK, all);
    sluice_error_clear();
    return !status;
}

/* Describes the first two of the group's files whose IDs are below `limit`, and whose data on this rank
 * should be aggregated. The second only shows that the first is not the last. */
static sluice_reduction_t describe_dirty_files(const sluice_flush_group_t *group, int64_t limit)
{
    sluice_reduction_t own = {.max = {[NEGATED_LOWEST_ID] = INT64_MIN,
                                      [HAS_WRITTEN] = sluice_cache_test_and_clear_written(),
                                      [CANNOT_SKIP] = !group->backoff,
                                      [LACKS_FILE] = !group->group_id}};
    if (!(sluice_intercept->pending & SLUICE_PENDING_BUFFER) || !group->group_id || !sluice_cache_lock())
        return own;
    const sluice_write_behind_t *state = sluice_cache_find_file(limit - 1);
    for (int count = 0; state && count < 2; state = LIST_NEXT(state, link))
        if (state->extent_count > 0 && state->group_id == group->group_id &&
            sluice_write_back_should_aggregate(state)) {
            own.max[HIGHEST_ID] = sluice_max(own.max[HIGHEST_ID], state->owner.id);
            own.max[NEGATED_LOWEST_ID] = -state->owner.id;
            count++;
        }
    sluice_cache_unlock();
    return own;
}

/* With threads, a rank may have closed the file, or another thread may hold a mutex while it waits for other
 * ranks. The ranks then leave the file to independent I/O. */
static void write_back_file(const sluice_flush_group_t *group, int64_t id)
{
    bool has_cache_mutex = group->is_threaded ? sluice_cache_try_lock() : sluice_cache_lock();
    sluice_write_behind_t *state = has_cache_mutex ? sluice_cache_find_file(id) : nullptr;
    if (state && !(state->group_id && state->owner.id == id))
        state = nullptr;
    pthread_mutex_t *file_mutex = state ? &state->file->collective->mutex : nullptr;
    bool has_file_mutex = file_mutex && pthread_mutex_trylock(file_mutex) == 0;
    sluice_reduction_t all = {.max[LACKS_FILE] = !has_file_mutex};
    if (reduce_maxima(group, &all) && has_file_mutex && !all.max[LACKS_FILE])
        sluice_cache_write_back_collectively(state);
    if (has_file_mutex)
        pthread_mutex_unlock(file_mutex);
    if (has_cache_mutex)
        sluice_cache_unlock();
}

bool sluice_collective_flush_run(const sluice_flush_group_t *group)
{
    if (group->backoff && sluice_backoff_should_skip(group->backoff))
        return true;
    for (int64_t limit = INT64_MAX;;) {
        sluice_reduction_t all = describe_dirty_files(group, limit);
        if (!reduce_maxima(group, &all))
            return true;
        /* A program that communicates after every few writes would pay for a reduction that never finds
         * enough. */
        if (group->backoff && limit == INT64_MAX)
            sluice_backoff_update(group->backoff,
                                  all.max[HAS_WRITTEN] && !all.max[HIGHEST_ID] && !all.max[CANNOT_SKIP]);
        if (all.max[LACKS_FILE] || !all.max[HIGHEST_ID])
            return !all.max[LACKS_FILE];
        limit = all.max[HIGHEST_ID];
        write_back_file(group, limit);
        if (limit == -all.max[NEGATED_LOWEST_ID])
            return true;
    }
}
