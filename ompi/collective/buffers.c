#include "ompi/collective/buffers.h"

#include "ompi/collective/policy.h"
#include "opal/shmem.h"

#include <sys/mman.h>

static void *suballocate(sluice_buffers_t *buffers, int64_t bytes)
{
    char *start = sluice_to_pointer(sluice_to_address(buffers->memory) + buffers->memory_size);
    buffers->memory_size += sluice_round_up(bytes, SLUICE_CACHE_LINE);
    return start;
}

/* Called first without memory, to compute its size. */
static void partition_memory(sluice_buffers_t *buffers, int max_local_size, int max_aggregators,
                             bool is_isolated)
{
    buffers->memory_size = 0;
    for (int i = 0; i < 2; i++) {
        buffers->collective_buffers[i] = suballocate(buffers, buffers->collective_size);
        buffers->coverage[i] = suballocate(buffers, buffers->collective_size / 8 + 8);
    }
    if (is_isolated)
        buffers->send_buffers = suballocate(buffers, buffers->send_size);
    buffers->receive_buffer = suballocate(buffers, buffers->receive_size);
    buffers->reply_buffer = suballocate(buffers, buffers->receive_size);
    buffers->requests = suballocate(buffers, (int64_t)sizeof(MPI_Request) * 2 * max_aggregators);
    buffers->packet_offsets = suballocate(buffers, (int64_t)sizeof(int64_t) * max_local_size);
    buffers->displacements = suballocate(buffers, (int64_t)sizeof(MPI_Aint) * max_local_size);
    buffers->lengths = suballocate(buffers, (int64_t)sizeof(int) * max_local_size);
}

void sluice_buffers_allocate(sluice_buffers_t *buffers, int64_t cb_buffer_size, int max_local_size,
                             int max_aggregators, bool is_isolated)
{
    enum { SEND_SIZE_MIN = 256 }; /* holds a packet with some data */
    buffers->send_size =
        sluice_max(sluice_round_down(cb_buffer_size / 2 / max_local_size, SLUICE_CACHE_LINE), SEND_SIZE_MIN);
    buffers->receive_size = buffers->send_size * max_local_size;
    buffers->collective_size = sluice_get_collective_buffer_size(cb_buffer_size);
    partition_memory(buffers, max_local_size, max_aggregators, is_isolated);
    void *memory = mmap(nullptr, buffers->memory_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    buffers->memory = memory == MAP_FAILED ? nullptr : memory;
    partition_memory(buffers, max_local_size, max_aggregators, is_isolated);
}

void sluice_buffers_free(sluice_buffers_t *buffers)
{
    sluice_shmem_detach(buffers->send_buffers);
    if (buffers->memory)
        munmap(buffers->memory, buffers->memory_size);
    *buffers = (sluice_buffers_t){};
}
