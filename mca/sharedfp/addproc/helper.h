/* The helper processes of this rank. Spawning is slow, so a helper runs until MPI_Finalize, and serves every
 * file whose ranks are among those that spawned it. */
#pragma once

#include "mca/sharedfp/addproc/protocol.h"
#include "mca/sharedfp/sharedfp.h"

#define NO_TRANSPORT_MESSAGE "a spawned process needs a network BTL such as tcp, and none is in use"

typedef struct helper helper_t;

/* Collective. Reuses a helper, or spawns one. */
sluice_status_t acquire_helper(const sluice_sharedfp_context_t *context, helper_t **helper);
sluice_status_t execute_request(helper_t *helper, addproc_request_t request, int64_t *reply);
