#include "ompi/api/profile_hooks.h"

#include "ompi/comm/allreduce.h"
#include "ompi/config/config.h"
#include "ompi/pointer/shared_pointer.h"
#include "ompi/profile/client.h"
#include "ompi/profile/record_table.h"
#include "ompi/write_behind/write_behind.h"

static bool is_enabled, is_saved;

static void read_parameters()
{
    const char *directory = sluice_config_get_text("profile");
    /* A value such as 0 or true is a boolean, and not a directory of that name. */
    int64_t mode = *directory ? SLUICE_ENABLE : SLUICE_DISABLE;
    if (sluice_setting_parse(SLUICE_TRISTATE, directory, &mode))
        directory = "sluice-profile";
    is_saved = mode == SLUICE_ENABLE;
    if (is_saved)
        sluice_record_table_enable_saving(directory);
    is_enabled = is_saved || sluice_config.timing == SLUICE_ENABLE;
}

int64_t sluice_profile_start_open()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_parameters);
    return is_enabled ? sluice_get_time_ns() : 0;
}

static void describe_file(sluice_record_t *record, const void *argument)
{
    const sluice_file_t *file = argument;
    record->fs = file->backend.storage.fs->base.name;
    record->fbtl = file->backend.fbtl->base.name;
    record->fcoll = file->fcoll->base.name;
    record->sharedfp = file->shared_pointer->component->base.name;
    record->rank_count = file->comm->rank_count;
    record->node_count = file->comm->node_count;
    record->traits = file->backend.storage.traits;
    record->cb_buffer_size = sluice_hints_get_cb_size(&file->hints);
    record->has_write_behind = sluice_write_behind_is_enabled(file);
    record->locks_each_access = file->backend.locks_each_access;
}

void sluice_profile_finish_open(sluice_file_t *file, int64_t start_time)
{
    if (!is_enabled)
        return;
    file->record = sluice_record_table_update(file->path, describe_file, file);
    file->backend.storage.request_counts = file->record ? file->record->request_counts : nullptr;
    sluice_timer_t timer = sluice_timer_start(file->record, SLUICE_OP_OPEN, 0);
    timer.start_time = start_time;
    sluice_timer_stop(timer);
}

void sluice_profile_read_signature(sluice_file_t *file)
{
    sluice_record_t *record = file->record;
    if (record && is_saved && !record->signature && file->comm->rank == 0 && file->backend.id.is_regular)
        record->signature = sluice_client_read_signature(file->backend.storage.fd);
}

sluice_status_t sluice_profile_reduce_at_close(sluice_file_t *file, sluice_status_t status)
{
    enum { TOTAL_TIME, IO_TIME }; /* maxima */
    sluice_record_t *record = sluice_config.timing == SLUICE_ENABLE ? file->record : nullptr;
    sluice_reduction_t slowest = {};
    if (record) {
        sluice_collective_time_t time = sluice_record_get_collective_time(record);
        slowest.max[TOTAL_TIME] = time.total - record->reported_time.total;
        slowest.max[IO_TIME] = time.io - record->reported_time.io;
        record->reported_time = time;
    }
    status = sluice_allreduce(file->comm, status, &slowest);
    double total = (double)slowest.max[TOTAL_TIME] / SLUICE_SECOND,
           io = (double)slowest.max[IO_TIME] / SLUICE_SECOND;
    if (file->comm->rank == 0 && total > 0)
        sluice_log("%s: collective calls took %.6f s: %.6f s in exchange and waiting, %.6f s in I/O",
                   file->path, total, total > io ? total - io : 0, io);
    return status;
}
