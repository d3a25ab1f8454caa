#include "ompi/collective/score.h"

#include "ompi/collective/policy.h"
#include "ompi/comm/allreduce.h"
#include "ompi/transfer/stagger.h"

__extension__ typedef unsigned __int128 uint128_t;

/* A prime, since offsets are often multiples of large powers of two. The ranks' residues sum in 64 bits. */
constexpr int64_t MODULUS = (INT64_C(1) << 40) - 87;

static uint128_t subtract_cubes(uint128_t start, uint128_t length)
{
    return length * (3 * start * (start + length) + length * length);
}

/* The sum over all extents of end^3 - start^3. Over extents that tile a range, it telescopes. */
static int64_t compute_checksum(sluice_batch_t batch)
{
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, &batch.file);
    uint128_t checksum = 0;
    while (batch.bytes > 0) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, batch.bytes);
        uint128_t start = blocks.offset, length = blocks.length, stride = blocks.stride, count = blocks.count;
        checksum += count * subtract_cubes(start, length);
        if (count > 1) {
            uint128_t index_sum = count * (count - 1) / 2, index_square_sum = index_sum * (2 * count - 1) / 3;
            checksum += 3 * length * stride * ((2 * start + length) * index_sum + stride * index_square_sum);
        }
        batch.bytes -= blocks.count * blocks.length;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
    return (int64_t)(checksum % MODULUS);
}

/* Collective. Whether this rank's access has holes, and the ranks' bytes add up to exactly their range. The
 * checksum detects ranks that overlap by as much as they leave out. */
static bool are_holes_filled(const sluice_access_t *access)
{
    enum { BYTES, CHECKSUM }; /* sums */
    sluice_batch_t batch;
    sluice_access_get_batch(access, &batch);
    sluice_range_t range = sluice_batch_get_range(&batch);
    bool is_uncertain = batch.bytes > 0 && (range.end == 0 || sluice_access_conversion_may_fail(access));
    sluice_reduction_t all = {.flags = is_uncertain,
                              .sum = {batch.bytes, range.end > 0 ? compute_checksum(batch) : 0},
                              .min = {range.end > 0 ? range.start : SLUICE_OFFSET_MAX},
                              .max = {range.end}};
    if (sluice_allreduce(access->file->comm, SLUICE_OK, &all) || all.flags)
        return false;
    return sluice_range_get_length(range) > batch.bytes && all.sum[BYTES] == all.max[0] - all.min[0] &&
           all.sum[CHECKSUM] % MODULUS == (int64_t)(subtract_cubes(all.min[0], all.sum[BYTES]) % MODULUS);
}

int64_t sluice_reduce_aggregation_score(sluice_access_t *access, const sluice_access_t *initial)
{
    sluice_comm_t *comm = access->file->comm;
    access->is_dense = are_holes_filled(initial);
    sluice_batch_t batch;
    sluice_access_get_batch(access, &batch);
    sluice_reduction_t all = {};
    if (sluice_batch_get_range(&batch).end > 0 && !sluice_access_conversion_may_fail(access)) {
        sluice_batch_t probe = sluice_batch_skip(&batch, sluice_stagger_get_start(comm, &batch));
        all.sum[0] = sluice_get_aggregation_score(access->file, &batch, &probe);
    }
    return sluice_allreduce(comm, SLUICE_OK, &all) ? 0 : all.sum[0];
}
