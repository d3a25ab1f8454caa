#include "ompi/api/quiesce.h"

#include "ompi/async/coalesce.h"
#include "ompi/async/operation.h"
#include "ompi/async/rendezvous.h"
#include "ompi/async/split.h"
#include "ompi/host/host.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/storage/coherence.h"
#include "ompi/storage/open.h"
#include "ompi/write_behind/write_behind.h"

sluice_status_t sluice_file_quiesce(sluice_file_t *file, int flags)
{
    if (flags & SLUICE_QUIESCE_OPERATIONS)
        sluice_coalesce_flush_file(file);
    if (flags & SLUICE_QUIESCE_CLOSING && sluice_host_is_finalized()) {
        sluice_operations_abandon(file);
        return sluice_shared_pointer_merge_independently(file);
    }
    if (file->write_behind &&
        (file->comm->rank_count > 1 || flags & (SLUICE_QUIESCE_FLUSH | SLUICE_QUIESCE_CLOSING)))
        sluice_write_behind_flush_collectively(file);
    if (flags & SLUICE_QUIESCE_OPERATIONS) {
        if (file->split_operation)
            sluice_operation_wait(file->split_operation);
        sluice_operations_drain(file);
    }
    if (flags & SLUICE_QUIESCE_CLOSING) {
        sluice_split_free(file);
        sluice_rendezvous_drain(file->rendezvous);
    }
    sluice_status_t status = sluice_shared_pointer_merge(file);
    if (file->write_behind && !status)
        status = sluice_write_behind_pop_error(file);
    if (!(flags & SLUICE_QUIESCE_FLUSH))
        return status;
    if (flags & SLUICE_QUIESCE_OPERATIONS) /* otherwise the worker may be in the fbtl */
        sluice_backend_release_fbtl(&file->backend);
    return sluice_keep_first_error(status, sluice_flush_client_cache(&file->backend));
}
