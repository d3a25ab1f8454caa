/* The shared-memory allreduce, with threads as ranks. SEED in the environment selects other operands. */
#include "ompi/comm/allreduce_tree.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The allreduce combines each slot that it reads once. */
static thread_local int slot_read_count;
#define sluice_reduction_combine(total, other) (slot_read_count++, sluice_reduction_combine(total, other))
#include "ompi/comm/allreduce_shm.c" // NOLINT(bugprone-suspicious-include)

void sluice_progress()
{
}

/* Enough to reuse both slots of each level twice. */
enum { REDUCTION_COUNT = 6, STACK_BYTES = 256 * 1024 };

typedef struct {
    pthread_t thread;
    sluice_comm_t comm;
    sluice_reduce_message_t operands[REDUCTION_COUNT], results[REDUCTION_COUNT];
    int64_t prefix_sums[REDUCTION_COUNT];
    int max_slot_read_count;
} rank_t;

static void fill_random(int64_t *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = (int64_t)((uint64_t)mrand48() << 32 ^ (uint64_t)mrand48());
}

/* The sums overflow. Each rank sets one flag, so that the total is not all ones at small rank counts. */
static sluice_reduce_message_t make_operand(int rank)
{
    int64_t status = lrand48() % 4 == 0 ? lrand48() % SLUICE_STATUS_COUNT : SLUICE_OK;
    sluice_reduce_message_t operand = {(status << 32) + INT32_MAX - rank,
                                       {.flags = INT64_C(1) << lrand48() % 63}};
    fill_random(operand.values.sum, SLUICE_COUNT_OF(operand.values.sum));
    fill_random(operand.values.min, SLUICE_COUNT_OF(operand.values.min));
    fill_random(operand.values.max, SLUICE_COUNT_OF(operand.values.max));
    return operand;
}

static void *run_rank(void *argument)
{
    rank_t *rank = argument;
    for (int i = 0; i < REDUCTION_COUNT; i++) {
        slot_read_count = 0;
        rank->results[i] = rank->operands[i];
        rank->prefix_sums[i] =
            sluice_shm_allreduce(&rank->comm, &rank->results[i].encoded_status, &rank->results[i].values);
        rank->max_slot_read_count = (int)sluice_max(rank->max_slot_read_count, slot_read_count);
    }
    return nullptr;
}

/* Returns the ranks after all their reductions. The caller frees them. */
static rank_t *run_reductions(int rank_count)
{
    int64_t size = sluice_shm_allreduce_get_size(rank_count);
    slot_t *slots = aligned_alloc(SLUICE_CACHE_LINE, size);
    rank_t *ranks = calloc(rank_count, sizeof *ranks);
    if (!slots || !ranks)
        abort();
    memset(slots, 0, size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (int rank = 0; rank < rank_count; rank++) {
        ranks[rank].comm = (sluice_comm_t){
            .rank = rank, .rank_count = rank_count, .is_oversubscribed = true, .reduce_slots = slots};
        for (int i = 0; i < REDUCTION_COUNT; i++)
            ranks[rank].operands[i] = make_operand(rank);
        assert_int_equal(pthread_create(&ranks[rank].thread, &attributes, run_rank, &ranks[rank]), 0);
    }
    for (int rank = 0; rank < rank_count; rank++)
        pthread_join(ranks[rank].thread, nullptr);
    pthread_attr_destroy(&attributes);
    free(slots);
    return ranks;
}

/* The reference, which shares no code with sluice_reduction_combine. */
static void add_operand(sluice_reduce_message_t *total, const sluice_reduce_message_t *operand)
{
    if (operand->encoded_status >> 32 > total->encoded_status >> 32) /* the lowest rank wins a tie */
        total->encoded_status = operand->encoded_status;
    sluice_reduction_t *values = &total->values;
    values->flags |= operand->values.flags;
    for (int i = 0; i < SLUICE_COUNT_OF(values->sum); i++)
        (void)__builtin_add_overflow(values->sum[i], operand->values.sum[i], &values->sum[i]);
    for (int i = 0; i < SLUICE_COUNT_OF(values->min); i++)
        if (operand->values.min[i] < values->min[i])
            values->min[i] = operand->values.min[i];
    for (int i = 0; i < SLUICE_COUNT_OF(values->max); i++)
        if (operand->values.max[i] > values->max[i])
            values->max[i] = operand->values.max[i];
}

static void check_reduction(const rank_t *ranks, int rank_count, int index)
{
    sluice_reduce_message_t expected = ranks[0].operands[index];
    assert_int_equal(ranks[0].prefix_sums[index], 0);
    for (int rank = 1; rank < rank_count; rank++) {
        assert_int_equal(ranks[rank].prefix_sums[index], expected.values.sum[0]);
        add_operand(&expected, &ranks[rank].operands[index]);
    }
    for (int rank = 0; rank < rank_count; rank++) {
        const sluice_reduce_message_t *actual = &ranks[rank].results[index];
        assert_int_equal(actual->encoded_status, expected.encoded_status);
        assert_int_equal(actual->values.flags, expected.values.flags);
        assert_memory_equal(actual->values.sum, expected.values.sum, sizeof expected.values.sum);
        assert_memory_equal(actual->values.min, expected.values.min, sizeof expected.values.min);
        assert_memory_equal(actual->values.max, expected.values.max, sizeof expected.values.max);
    }
}

static void results_match_a_serial_reduction(void **)
{
    static const int rank_counts[] = {2, 3, 4, 5, 6, 7, 16, 17, 63, 65, 256};
    for (int i = 0; i < SLUICE_COUNT_OF(rank_counts); i++) {
        print_message("%d ranks\n", rank_counts[i]);
        rank_t *ranks = run_reductions(rank_counts[i]);
        for (int index = 0; index < REDUCTION_COUNT; index++)
            check_reduction(ranks, rank_counts[i], index);
        free(ranks);
    }
}

static void each_of_256_ranks_reads_at_most_12_slots(void **)
{
    enum { RANK_COUNT = 256 };
    rank_t *ranks = run_reductions(RANK_COUNT);
    for (int rank = 0; rank < RANK_COUNT; rank++)
        assert_in_range(ranks[rank].max_slot_read_count, 1, 12);
    free(ranks);
}

int main()
{
    const char *seed = getenv("SEED");
    srand48(seed ? strtol(seed, nullptr, 10) : 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_match_a_serial_reduction),
        cmocka_unit_test(each_of_256_ranks_reads_at_most_12_slots),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
