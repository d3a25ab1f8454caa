/* fs recorder, for hooks.sh: records each call of an optional operation, and delegates to the default. */
#include "test/filesystems/recorder.h"
#include "mca/fs/fs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static sluice_status_t record_call(const char *call)
{
    const char *previous = getenv(RECORDED_CALLS);
    char calls[1024];
    snprintf(calls, sizeof calls, "%s%s;", previous ? previous : "", call);
    setenv(RECORDED_CALLS, calls, true);
    const char *failing = getenv(FAILING_CALL);
    if (failing && strncmp(call, failing, strlen(failing)) == 0)
        return sluice_fail(SLUICE_ERR_QUOTA, "injected failure of %s", failing);
    return SLUICE_OK;
}

static sluice_storage_t copy_without_component(sluice_storage_t storage)
{
    storage.fs = nullptr;
    return storage;
}

static void describe_storage(const sluice_query_t *, sluice_storage_t *storage)
{
    storage->traits.has_incoherent_cache = true;
}

static sluice_status_t lock_range(const sluice_storage_t *storage, int type, int64_t offset, int64_t length)
{
    const char *name = type == F_WRLCK ? "write_lock" : type == F_RDLCK ? "read_lock" : "unlock";
    char call[64];
    snprintf(call, sizeof call, "%s %" PRId64 " %" PRId64, name, offset, length);
    SLUICE_TRY(record_call(call));
    return sluice_fs_lock(storage, type, offset, length);
}

static sluice_status_t flush_client_cache(const sluice_storage_t *storage)
{
    SLUICE_TRY(record_call("flush"));
    sluice_storage_t copy = copy_without_component(*storage);
    return sluice_fs_flush_client_cache(&copy);
}

static void invalidate_client_cache(const sluice_storage_t *storage)
{
    if (record_call("invalidate"))
        abort(); /* this operation cannot report a failure */
    sluice_storage_t copy = copy_without_component(*storage);
    sluice_fs_invalidate_client_cache(&copy);
}

static sluice_status_t preallocate_file(const sluice_storage_t *storage, int64_t size)
{
    char call[64];
    snprintf(call, sizeof call, "preallocate %" PRId64, size);
    SLUICE_TRY(record_call(call));
    sluice_storage_t copy = copy_without_component(*storage);
    return sluice_fs_preallocate(&copy, size);
}

static const sluice_fs_t recorder = {
    .base = {.abi = SLUICE_ABI, .name = "recorder", .priority = 90},
    .describe = describe_storage,
    .preallocate = preallocate_file,
    .flush_client_cache = flush_client_cache,
    .invalidate_client_cache = invalidate_client_cache,
    .lock = lock_range,
};

SLUICE_COMPONENT(fs, recorder, recorder);
