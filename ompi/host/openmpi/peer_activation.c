/* Detects a job in which some node does not load Sluice, as when the prefix is missing there. Such a node
 * runs stock MPI-IO, whose collective calls do not match ours, so an open would deadlock. */
#include "ompi/host/openmpi/activation.h"
#include "ompi/host/openmpi/module.h"

#include "ompi/communicator/communicator.h"
#include "ompi/proc/proc.h"
#if OMPI_MAJOR_VERSION >= 5
#include "opal/mca/pmix/pmix-internal.h"
#define GLOBAL_SCOPE PMIX_GLOBAL
#else
#include "opal/mca/pmix/pmix.h"
#define GLOBAL_SCOPE OPAL_PMIX_GLOBAL
#endif

#include <pthread.h>

static char modex_key[] = "sluice.active";
static bool is_published;

void sluice_host_publish_activation()
{
    if (*sluice_host_get_component_directory()) {
        int result;
        OPAL_MODEX_SEND_STRING(result, GLOBAL_SCOPE, modex_key, modex_key, sizeof modex_key);
        is_published = result == OPAL_SUCCESS;
    }
}

#if OMPI_MAJOR_VERSION >= 5
/* This PMIx waits indefinitely for a missing key. A timeout is safe only if MPI_Init collected the modex. */
static bool has_modex_key(opal_process_name_t name)
{
    int timeout_seconds = opal_pmix_collect_all_data && !opal_pmix_base_async_modex ? 10 : 0;
    pmix_proc_t process;
    pmix_info_t timeout;
    pmix_value_t *value = nullptr;
    OPAL_PMIX_CONVERT_NAME(&process, &name);
    PMIX_INFO_LOAD(&timeout, PMIX_TIMEOUT, &timeout_seconds, PMIX_INT);
    pmix_status_t result = PMIx_Get(&process, modex_key, &timeout, 1, &value);
    if (value)
        PMIX_VALUE_RELEASE(value);
    return result == PMIX_SUCCESS;
}
#else
static bool has_modex_key(opal_process_name_t name)
{
    int result;
    uint8_t *value = nullptr;
    size_t size;
    OPAL_MODEX_RECV_STRING(result, modex_key, &name, &value, &size);
    free(value);
    return result == OPAL_SUCCESS;
}
#endif

/* Each rank checks only the next: in a mixed communicator, some rank with Sluice precedes one without. */
void sluice_host_check_peer_activation(MPI_Comm comm)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* concurrent PMIx_Get calls use freed memory */
    static int64_t last_verified_rank = -1;
    if (!is_published)
        return;
    const ompi_proc_t *peer = ompi_comm_peer_lookup(comm, (ompi_comm_rank(comm) + 1) % ompi_comm_size(comm));
    opal_process_name_t name = peer->super.proc_name;
    if (OPAL_PROC_ON_LOCAL_NODE(peer->super.proc_flags) ||
        name.jobid != ompi_proc_local()->super.proc_name.jobid)
        return;
    pthread_mutex_lock(&mutex);
    bool is_active = last_verified_rank == name.vpid || has_modex_key(name);
    last_verified_rank = is_active ? (int64_t)name.vpid : -1;
    pthread_mutex_unlock(&mutex);
    if (is_active)
        return;
    sluice_log("rank %u runs on a node that did not load Sluice from %s: install it on every node, or use "
               "--mca io ^sluice",
               name.vpid, sluice_host_get_component_directory());
    PMPI_Abort(comm, MPI_ERR_NOT_SAME);
}
