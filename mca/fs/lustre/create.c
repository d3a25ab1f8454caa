#include "mca/fs/lustre/create.h"

#include "mca/fs/lustre/client.h"
#include "opal/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LL_IOC_LOV_SETSTRIPE _IOW('f', 154, long)
/* These flags have no other effect on a regular file. With both, Lustre defers the layout. */
#define O_LOV_DELAY_CREATE (O_NOCTTY | O_ASYNC)

int64_t lustre_default_stripe_size, lustre_default_stripe_count;

typedef struct {
    lustre_striping_t striping;
    int64_t target_count,
        total_target_count; /* with overstriping_ratio: the targets to use, and all of them */
} layout_t;

/* A count that the user has given is that of the stripes, and any other that of the targets. */
static void apply_overstriping_ratio(const sluice_query_t *query, bool is_count_given, layout_t *layout)
{
    lustre_striping_t *striping = &layout->striping;
    int64_t ratio = sluice_min(query->hints->overstriping_ratio, LUSTRE_MAX_STRIPE_COUNT);
    layout->total_target_count = lustre_count_targets(query->path);
    if (!is_count_given) {
        bool is_every_target = striping->count < 0 || (layout->total_target_count > 0 &&
                                                       striping->count > layout->total_target_count);
        striping->count =
            sluice_max(is_every_target ? layout->total_target_count : striping->count, 1) * ratio;
    }
    layout->target_count = sluice_max(sluice_min(striping->count, LUSTRE_MAX_STRIPE_COUNT) / ratio, 1);
    striping->is_overstriped = true;
}

/* Returns false if the file should inherit its directory's layout unchanged. The server would fill what a
 * request omits from its own defaults, so the request repeats the directory's values. */
static bool choose_layout(const sluice_query_t *query, layout_t *layout)
{
    const sluice_hints_t *hints = query->hints;
    int64_t size = hints->striping_unit ? hints->striping_unit : lustre_default_stripe_size;
    int64_t count = hints->striping_factor ? hints->striping_factor : lustre_default_stripe_count;
    bool is_requested = size || count || hints->overstriping_ratio > 1 || hints->start_iodevice >= 0;
    if (!is_requested && query->node_count == 1)
        return false;
    *layout = (layout_t){.striping = lustre_get_directory_striping(query->path)};
    lustre_striping_t *striping = &layout->striping;
    bool lacks_count =
        striping->is_builtin || (striping->is_found && !striping->is_component && striping->count == 0);
    bool is_per_node =
        lacks_count && query->node_count > 1 && striping->count >= 0 && striping->count < query->node_count;
    if (is_per_node)
        striping->count = query->node_count; /* the server limits it to its targets */
    if (count) {
        striping->count = sluice_max(count, LUSTRE_EVERY_TARGET);
        striping->is_overstriped = false;
    }
    striping->size = size ? size : striping->size;
    striping->first_target = hints->start_iodevice >= 0 ? hints->start_iodevice : striping->first_target;
    if (hints->overstriping_ratio > 1)
        apply_overstriping_ratio(query, count > 0, layout);
    return is_requested || is_per_node;
}

static bool set_layout(int fd, const layout_t *layout, bool lists_targets)
{
    const lustre_striping_t *striping = &layout->striping;
    lustre_request_t *request = calloc(1, sizeof *request);
    if (!request)
        return false;
    lustre_striping_encode(striping, request);
    if (request->header.stripe_size != striping->size)
        sluice_log_once("using stripe size %" PRIu32 " instead of %" PRId64
                        ": Lustre requires a multiple of 64 KiB, below 4 GiB",
                        request->header.stripe_size, striping->size);
    if (lists_targets)
        lustre_striping_list_targets(
            request, striping->first_target >= 0 ? striping->first_target : (uint32_t)sluice_get_time_ns(),
            layout->target_count, layout->total_target_count);
    int result = (int)TEMP_FAILURE_RETRY(ioctl(fd, LL_IOC_LOV_SETSTRIPE, request));
    free(request);
    return result == 0;
}

/* The server spreads stripes over all the targets that it can, unless they are listed. It rejects a list with
 * an inactive target, and a first target that does not exist. */
static bool apply_layout(const sluice_query_t *query, int fd, layout_t layout)
{
    bool lists_targets = layout.target_count < layout.total_target_count && !layout.striping.pool[0];
    if ((lists_targets && set_layout(fd, &layout, true)) || set_layout(fd, &layout, false) ||
        errno == EEXIST) /* another open has applied the default meanwhile */
        return true;
    if (layout.striping.first_target < 0)
        return false;
    sluice_log_once("%s: ioctl(LL_IOC_LOV_SETSTRIPE) failed with first target %" PRId64
                    ": %s; leaving the first target to the server",
                    query->path, layout.striping.first_target, strerror(errno));
    layout.striping.first_target = -1;
    return apply_layout(query, fd, layout);
}

int lustre_open(const sluice_query_t *query, int flags, sluice_storage_t *storage)
{
    layout_t layout;
    if (query->magic != SLUICE_LUSTRE_MAGIC || !(flags & O_CREAT) || !choose_layout(query, &layout))
        return sluice_fs_open(query, flags, storage);
    /* O_EXCL distinguishes a new file from one that already has a layout. */
    if (sluice_fs_open(query, flags | O_EXCL | O_LOV_DELAY_CREATE, storage) != 0)
        return errno == EEXIST && !(flags & O_EXCL) ? sluice_fs_open(query, flags, storage) : -1;
    if (apply_layout(query, storage->fd, layout))
        return 0;
    sluice_log_once("%s: ioctl(LL_IOC_LOV_SETSTRIPE) failed: %s; using the directory's default striping",
                    query->path, strerror(errno));
    /* An ordinary open applies the default. The file's permissions may forbid a second open. */
    sluice_storage_t reopened;
    if (sluice_fs_open(query, flags & ~(O_CREAT | O_EXCL), &reopened) == 0) {
        close(storage->fd);
        storage->fd = reopened.fd;
    }
    return 0;
}
