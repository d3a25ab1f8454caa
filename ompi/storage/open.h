/* Opens and closes a backend, in one process. */
#pragma once

#include "ompi/storage/backend.h"

/* `fs` is the component that a prefix names, or nullptr. */
static inline sluice_backend_t sluice_backend_init(const sluice_fs_t *fs)
{
    return (sluice_backend_t){.storage = {.fd = -1, .fs = fs}, .locks.node_fd = -1};
}

/* Selects the fs and fbtl components, opens query->path, and adds the results to the query. `path` is its
 * absolute form. Only the root creates the file and logs. The backend must be closed after a failure too. */
sluice_status_t sluice_backend_open(sluice_backend_t *backend, sluice_query_t *query, const char *path,
                                    int amode, bool is_root);
sluice_status_t sluice_backend_close(sluice_backend_t *backend);

/* The permissions of a new file may keep the other ranks out. Its creator relaxes them until those have
 * opened it, and returns true if it has. */
bool sluice_backend_relax_permissions(const sluice_backend_t *backend, const char *path);
sluice_status_t sluice_backend_restore_permissions(const sluice_backend_t *backend);

/* Makes the fbtl release its cached resources. */
void sluice_backend_release_fbtl(sluice_backend_t *backend);

static inline void sluice_backend_record_truncation(sluice_backend_t *backend, int64_t size)
{
    backend->storage.size_at_open = sluice_min(backend->storage.size_at_open, size);
}
