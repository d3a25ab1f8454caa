#include "ompi/comm/allreduce.h"

#include "ompi/comm/allreduce_shm.h"
#include "ompi/host/intercept.h"

#include <inttypes.h>
#include <limits.h>

/* The maximum is that of the most severe status, on the lowest rank that has it. */
static int64_t encode_status(sluice_status_t status, int rank)
{
    return ((int64_t)status << 32) + (INT_MAX - rank);
}

static sluice_status_t decode_status(int64_t reduced_status, int64_t own_status)
{
    if (own_status >> 32 && reduced_status != own_status)
        sluice_error_clear();
    return (sluice_status_t)(reduced_status >> 32);
}

static sluice_status_t run_tree(const sluice_comm_t *comm, int tag, sluice_status_t status,
                                sluice_reduction_t *values, sluice_reduce_payload_t *payload,
                                int64_t *prefix_sum)
{
    int64_t own_status = encode_status(status, comm->rank);
    sluice_tree_t tree = {comm->mpi_comm, tag, .is_blocking = true, .total = {own_status, *values}};
    if (payload) {
        tree.payload = payload->data;
        tree.payload_size = payload->size;
        tree.payload_capacity = payload->capacity;
        sluice_tree_reduce(&tree);
        payload->size = tree.payload_size;
        if (comm->rank == 0 && !tree.error && tree.total.encoded_status >> 32 == SLUICE_OK)
            tree.total.encoded_status = encode_status(payload->on_root(payload, &tree.total.values), 0);
    }
    sluice_tree_allreduce(&tree);
    sluice_intercept_record_receive(sluice_intercept);
    *values = tree.total.values;
    *prefix_sum = tree.prefix_sum;
    return tree.error ? tree.error : decode_status(tree.total.encoded_status, own_status);
}

sluice_status_t sluice_allreduce_scan(sluice_comm_t *comm, sluice_status_t status, sluice_reduction_t *values,
                                      int64_t *prefix_sum)
{
    if (!comm->reduce_slots && comm->rank_count > 1)
        return run_tree(comm, SLUICE_TAG_ALLREDUCE, status, values, nullptr, prefix_sum);
    int64_t own_status = encode_status(status, comm->rank), reduced_status = own_status;
    *prefix_sum = 0;
    if (comm->reduce_slots) {
        *prefix_sum = sluice_shm_allreduce(comm, &reduced_status, values);
        sluice_intercept_record_receive(sluice_intercept);
    }
    return decode_status(reduced_status, own_status);
}

sluice_status_t sluice_check_same(const sluice_comm_t *comm, int64_t min, int64_t max, const char *name)
{
    if (min != max && comm->rank == 0)
        sluice_error_set_message("%s differs between ranks: it ranges from %" PRId64 " to %" PRId64, name,
                                 min, max);
    return min == max ? SLUICE_OK : SLUICE_ERR_NOT_SAME;
}

sluice_status_t sluice_allreduce_same(sluice_comm_t *comm, sluice_status_t status, int64_t value,
                                      const char *name)
{
    sluice_reduction_t all = {.min = {value}, .max = {value}};
    SLUICE_TRY(sluice_allreduce(comm, status, &all));
    return sluice_check_same(comm, all.min[0], all.max[0], name);
}

sluice_status_t sluice_allreduce_gather(const sluice_comm_t *comm, sluice_status_t status,
                                        sluice_reduction_t *values, sluice_reduce_payload_t *payload)
{
    return run_tree(comm, SLUICE_TAG_TWO_PHASE, status, values, payload, &(int64_t){});
}

void sluice_allreduce_start(sluice_allreduce_request_t *request, MPI_Comm comm, sluice_status_t status,
                            const sluice_reduction_t *values)
{
    *request = (sluice_tree_t){comm, SLUICE_TAG_TWO_PHASE, .total = {encode_status(status, 0), *values}};
}

bool sluice_allreduce_test(sluice_allreduce_request_t *request, sluice_status_t *status,
                           sluice_reduction_t *values)
{
    if (!sluice_tree_allreduce(request))
        return false;
    *values = request->total.values;
    *status = sluice_keep_first_error(request->error, decode_status(request->total.encoded_status, 0));
    return true;
}
