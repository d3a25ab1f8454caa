/* sharedfp lockedfile: the counter is in an auxiliary file, under a lock. Its first user creates it. */
#include "mca/fs/fs.h"
#include "mca/sharedfp/sharedfp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Offsets in the auxiliary file: the pointer, and the count of ranks that finalized with the file open. */
enum { POINTER_OFFSET = 0, FINALIZED_COUNT_OFFSET = sizeof(int64_t) };

typedef struct {
    sluice_storage_t aux_file;
    bool has_incoherent_cache; /* another node may have changed the data in this node's client cache */
    char path[PATH_MAX];
    bool exists;
} state_t;

static const char *query_file(const sluice_query_t *query, sluice_selection_t *)
{
    return query->storage.traits.lacks_global_locks ? "the mount has no global locks" : nullptr;
}

static sluice_status_t start_pointer(sluice_sharedfp_context_t *context)
{
    state_t *state = context->state;
    state->aux_file = (sluice_storage_t){.fd = -1};
    return SLUICE_OK;
}

/* The ranks race to create the file, so O_EXCL cannot be used to reject another user's link. */
static sluice_status_t open_aux_file(state_t *state)
{
    struct stat info;
    constexpr int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    int fd = (int)TEMP_FAILURE_RETRY(open(state->path, flags, 0600));
    if (fd < 0 && errno == EEXIST) /* GlusterFS reports a race with a creator on another node */
        fd = (int)TEMP_FAILURE_RETRY(open(state->path, flags, 0600));
    if (fd < 0)
        return sluice_fail_errno("open(O_CREAT) failed on auxiliary file %s", state->path);
    bool is_stat_valid = TEMP_FAILURE_RETRY(fstat(fd, &info)) == 0;
    state->exists |= !is_stat_valid || (S_ISREG(info.st_mode) && info.st_nlink == 1);
    if (!is_stat_valid || !S_ISREG(info.st_mode) || info.st_nlink > 1) {
        close(fd);
        return sluice_fail(SLUICE_ERR_IO, "%s is not a regular file with st_nlink 1", state->path);
    }
    state->aux_file.fd = fd;
    return SLUICE_OK;
}

static sluice_status_t close_aux_file(state_t *state, bool should_remove)
{
    if (state->aux_file.fd >= 0)
        close(state->aux_file.fd);
    return state->exists && should_remove ? sluice_aux_file_remove(state->path) : SLUICE_OK;
}

/* Collective. Tests the locks on a temporary file in the same directory, which also shows that the ranks
 * share it. The file has its own name because a node may cache the directory entry of a removed file. */
static sluice_status_t verify_directory_locks(const sluice_sharedfp_context_t *context)
{
    const state_t *state = context->state;
    state_t probe = {.aux_file = state->aux_file};
    sluice_status_t status =
        sluice_aux_file_format_path(probe.path, state->path, ".sluice-%016" PRIx64 ".test", context->open_id);
    status = context->services->allreduce(context, status ? status : open_aux_file(&probe), nullptr);
    if (!status)
        status = context->services->verify_locks(context, &probe.aux_file);
    return sluice_keep_first_error(status, close_aux_file(&probe, true));
}

/* Whether a test of locks on the user's file, which creates no file, also holds for `directory`. */
static bool can_test_on_user_file(const sluice_storage_t *storage, const struct stat *directory)
{
    struct stat info;
    return storage->is_writable && fstat(storage->fd, &info) == 0 && info.st_dev == directory->st_dev;
}

/* Sets the path to one in `directory` (nullptr for that of the user's file). Returns true if writable. */
static bool set_aux_path(const sluice_sharedfp_context_t *context, const char *directory, struct stat *info)
{
    state_t *state = context->state;
    char base[PATH_MAX];
    snprintf(base, sizeof base, "%s%s", directory ? directory : context->path, directory ? "/." : "");
    if (sluice_aux_file_format_path(state->path, base, ".sluice-%016" PRIx64 ".lock", context->open_id)) {
        sluice_error_clear();
        return false;
    }
    return sluice_aux_file_can_create(base) && TEMP_FAILURE_RETRY(stat(dirname(base), info)) == 0;
}

/* Selects the first directory that is writable and the same for all ranks. */
static sluice_status_t open_pointer(sluice_sharedfp_context_t *context)
{
    enum { UNWRITABLE = 1, NEEDS_TEST_FILE = 2 }; /* flags */
    state_t *state = context->state;
    const sluice_storage_t *storage = context->storage;
    context->fallback = SLUICE_FALLBACK_COLLECTIVE_ONLY;
    const char *temporary_directory = secure_getenv("TMPDIR");
    if (!temporary_directory || temporary_directory[0] != '/')
        temporary_directory = "/tmp";
    const char *const directories[] = {nullptr, "/dev/shm", temporary_directory};
    for (int i = 0; i < (context->node_count == 1 ? SLUICE_COUNT_OF(directories) : 1); i++) {
        struct stat directory = {};
        bool is_writable = set_aux_path(context, directories[i], &directory);
        bool needs_test_file = context->node_count > 1 && !can_test_on_user_file(storage, &directory);
        int64_t inode = (int64_t)directory.st_ino, device = (int64_t)directory.st_dev;
        sluice_reduction_t all = {.flags = UNWRITABLE * !is_writable | NEEDS_TEST_FILE * needs_test_file,
                                  .min = {inode, device},
                                  .max = {inode, device}};
        SLUICE_TRY(context->services->allreduce(context, SLUICE_OK, &all));
        bool has_same_inode = all.min[0] == all.max[0], has_same_device = all.min[1] == all.max[1];
        if (all.flags & UNWRITABLE || (context->node_count == 1 && !(has_same_inode && has_same_device)))
            continue;
        if (!directories[i])
            state->aux_file = (sluice_storage_t){-1, .traits = storage->traits, .fs = storage->fs};
        state->has_incoherent_cache = context->node_count > 1 && state->aux_file.traits.has_incoherent_cache;
        /* On one node, the ranks lock the same inode in the same kernel. */
        if (context->node_count == 1)
            return SLUICE_OK;
        bool can_use_file = !(all.flags & NEEDS_TEST_FILE) && has_same_inode;
        return can_use_file ? context->services->verify_locks(context, storage)
                            : verify_directory_locks(context);
    }
    return sluice_fail(SLUICE_ERR_ACCESS, "no directory for the auxiliary file is writable by all ranks");
}

static sluice_status_t read_counter(const state_t *state, int64_t offset, int64_t *value)
{
    if (state->has_incoherent_cache)
        sluice_fs_invalidate_client_cache(&state->aux_file);
    *value = 0; /* an empty file */
    int64_t bytes_read;
    SLUICE_TRY(sluice_aux_file_read(state->aux_file.fd, value, sizeof *value, offset, &bytes_read));
    if ((bytes_read != 0 && bytes_read != sizeof *value) || *value < 0 || *value > SLUICE_OFFSET_MAX)
        return sluice_fail(SLUICE_ERR_IO, "%s has a corrupt counter: %" PRId64, state->path, *value);
    return SLUICE_OK;
}

static sluice_status_t write_counter(const state_t *state, int64_t offset, int64_t value)
{
    SLUICE_TRY(sluice_aux_file_write(state->aux_file.fd, &value, sizeof value, offset));
    return state->has_incoherent_cache ? sluice_fs_flush_client_cache(&state->aux_file) : SLUICE_OK;
}

static sluice_status_t add_under_lock(state_t *state, int64_t offset, int64_t increment, int64_t *previous)
{
    if (state->aux_file.fd < 0)
        SLUICE_TRY(open_aux_file(state));
    SLUICE_TRY(sluice_fs_lock(&state->aux_file, F_WRLCK, 0, 0));
    sluice_status_t status = read_counter(state, offset, previous);
    if (!status && increment > 0)
        status = write_counter(state, offset, *previous + increment);
    return sluice_keep_first_error(status, sluice_fs_lock(&state->aux_file, F_UNLCK, 0, 0));
}

static sluice_status_t fetch_add(sluice_sharedfp_context_t *context, int64_t increment, int64_t *previous)
{
    if (context->is_fallback)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                           "sharedfp lockedfile needs a writable directory and global locks; "
                           "enable sharedfp messages");
    return add_under_lock(context->state, POINTER_OFFSET, increment, previous);
}

/* If an earlier rank removed the auxiliary file, a running rank would create a new pointer at 0. If the count
 * cannot be updated, neither can the pointer. */
static bool is_last_to_finalize(const sluice_sharedfp_context_t *context)
{
    int64_t finalized_count;
    if (!add_under_lock(context->state, FINALIZED_COUNT_OFFSET, 1, &finalized_count))
        return finalized_count == context->rank_count - 1;
    sluice_error_clear();
    return true;
}

/* Only the ranks that used the auxiliary file know that it exists, so each of them tries to remove it. */
static sluice_status_t close_pointer(sluice_sharedfp_context_t *context)
{
    bool is_unused = !context->is_left_open || context->is_fallback || is_last_to_finalize(context);
    return close_aux_file(context->state, is_unused);
}

static const sluice_sharedfp_t lockedfile = {
    .base = {.abi = SLUICE_ABI, .name = "lockedfile", .priority = 10, .query = query_file},
    .state_size = sizeof(state_t),
    .has_aux_files = true,
    .start = start_pointer,
    .open = open_pointer,
    .fetch_add = fetch_add,
    .close = close_pointer,
};

SLUICE_COMPONENT(sharedfp, lockedfile, lockedfile);
