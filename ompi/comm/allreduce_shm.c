/* A butterfly of radix SLUICE_REDUCE_RADIX. Before each level, a rank has the total of its subgroup of
 * `stride` consecutive ranks. It publishes that, and reads the total of each sibling subgroup from one of its
 * members. So a rank reads O(log n) slots, and no rank is a bottleneck. */
#include "ompi/comm/allreduce_shm.h"

#include "ompi/comm/tuning.h"
#include "ompi/host/progress.h"

/* A rank alternates between two slots at each level, since no rank can be more than one allreduce ahead. */
typedef struct sluice_reduce_slot {
    alignas(SLUICE_CACHE_LINE) _Atomic int64_t header; /* the encoded status, HAS_TAIL and reduce_count */
    sluice_reduction_t values;
} slot_t;

/* The values beyond a slot's first cache line are usually 0, and are then neither written nor read. */
enum { HAS_TAIL = 1 << 8, HEAD_BYTES = offsetof(sluice_reduction_t, max[2]) };
static_assert(HEAD_BYTES + 3 * sizeof(int64_t) == sizeof(sluice_reduction_t));

int64_t sluice_shm_allreduce_get_size(int rank_count)
{
    int64_t size = 0;
    for (int64_t stride = 1; stride < rank_count; stride *= SLUICE_REDUCE_RADIX)
        size += (int64_t)sizeof(slot_t[2]) * rank_count;
    return size;
}

static void write_slot(const sluice_comm_t *comm, slot_t *slot, int64_t encoded_status,
                       const sluice_reduction_t *values)
{
    bool has_tail = values->max[2] || values->max[3] || values->max[4];
    if (has_tail)
        slot->values = *values;
    else
        memcpy(&slot->values, values, HEAD_BYTES);
    int64_t header = encoded_status << 9 | HAS_TAIL * has_tail | comm->reduce_count;
    atomic_store_explicit(&slot->header, header, memory_order_release);
}

/* Returns the slot's header. */
static int64_t wait_for_slot(const sluice_comm_t *comm, const slot_t *slot)
{
    for (uint64_t i = 1;; i++) {
        int64_t header = atomic_load_explicit(&slot->header, memory_order_acquire);
        if ((uint8_t)header == comm->reduce_count)
            return header;
        bool is_spinning = !comm->is_oversubscribed && i < SLUICE_SPINS_MAX;
        if (i % (is_spinning ? SLUICE_SPINS_PER_PROGRESS : SLUICE_YIELDS_PER_PROGRESS) == 0)
            sluice_progress();
        else if (!is_spinning)
            sched_yield();
    }
}

int64_t sluice_shm_allreduce(sluice_comm_t *comm, int64_t *encoded_status, sluice_reduction_t *values)
{
    uint64_t rank = comm->rank, rank_count = comm->rank_count, prefix_sum = 0;
    slot_t *slots = comm->reduce_slots + ++comm->reduce_count % 2;
    for (uint64_t stride = 1; stride < rank_count; stride *= SLUICE_REDUCE_RADIX, slots += 2 * rank_count) {
        write_slot(comm, &slots[2 * rank], *encoded_status, values);
        uint64_t group_size = stride * SLUICE_REDUCE_RADIX, group = rank & ~(group_size - 1);
        for (uint64_t start = group; start < group + group_size && start < rank_count; start += stride) {
            uint64_t peer = sluice_min(start + (rank & (stride - 1)), rank_count - 1);
            if (peer == rank)
                continue;
            int64_t header = wait_for_slot(comm, &slots[2 * peer]);
            sluice_reduction_t other = {};
            memcpy(&other, &slots[2 * peer].values, HEAD_BYTES);
            sluice_reduction_combine(values, header & HAS_TAIL ? &slots[2 * peer].values : &other);
            *encoded_status = sluice_max(*encoded_status, header >> 9);
            prefix_sum += peer < rank ? other.sum[0] : 0;
        }
    }
    return (int64_t)prefix_sum;
}
