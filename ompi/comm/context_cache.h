/* Creates communicator contexts, and caches them on the user's communicator between opens. */
#pragma once

#include "ompi/comm/context.h"

/* Collective over `user_comm`. Fails on all ranks or on none. Also compares `amode` between ranks. */
sluice_status_t sluice_comm_acquire(MPI_Comm user_comm, int amode, sluice_comm_t **comm, bool *is_same_amode);
void sluice_comm_release(sluice_comm_t *comm);

/* Collective, on one node. Returns zeroed memory that all ranks share, or nullptr on all ranks. */
void *sluice_comm_share_memory(sluice_comm_t *comm, int64_t bytes);
