#include "ompi/profile/record_table.h"

#include "ompi/host/host.h"
#include "ompi/profile/client.h"
#include "ompi/profile/timeline.h"
#include "ompi/profile/tuning.h"
#include "opal/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* New keys keep the version: readers treat them as optional. */
enum { FORMAT_VERSION = 1, MAX_PATHS = 1000, SLOT_COUNT = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A hash table with linear probing. The slot after it takes all paths past the limit. */
static sluice_record_t *records[SLOT_COUNT + 1];
static int path_count;

static struct {
    char path[PATH_MAX], node_name[HOST_NAME_MAX + 1];
    pid_t pid;
    int rank;
    int64_t start_time;
    _Atomic int64_t next_save_time;
    bool finished;
} output = {.next_save_time = INT64_MAX};

static sluice_record_t *create_record(const char *path)
{
    sluice_record_t *record = calloc(1, sizeof *record);
    if (!record || (path && !(record->path = strdup(path)))) {
        free(record);
        return nullptr;
    }
    record->is_threaded = sluice_host_is_threaded();
    path_count++;
    return record;
}

sluice_record_t *sluice_record_table_update(const char *path,
                                            void (*describe)(sluice_record_t *, const void *),
                                            const void *argument)
{
    pthread_mutex_lock(&lock);
    int64_t slot = sluice_hash(path) % SLOT_COUNT;
    while (records[slot] && strcmp(records[slot]->path, path) != 0)
        slot = (slot + 1) % SLOT_COUNT;
    if (!records[slot] && path_count >= MAX_PATHS)
        slot = SLOT_COUNT;
    if (!records[slot])
        records[slot] = create_record(slot == SLOT_COUNT ? nullptr : path);
    sluice_record_t *record = records[slot];
    if (record)
        describe(record, argument);
    pthread_mutex_unlock(&lock);
    return record;
}

static void print_records(FILE *stream)
{
    fprintf(stream,
            "{\"format\":%d,\"rank\":%d,\"finished\":%d,\"elapsed_ns\":%" PRId64 ",\"host\":", FORMAT_VERSION,
            output.rank, output.finished, sluice_get_time_ns() - output.start_time);
    sluice_print_json_string(output.node_name, stream);
    fputs(",\"libraries\":", stream);
    sluice_client_print_libraries(stream);
    fputs(",\"timeline\":", stream);
    sluice_timeline_print(stream);
    fputs(",\"files\":[", stream);
    const char *separator = "\n";
    for (int slot = 0; slot <= SLOT_COUNT; slot++)
        if (records[slot]) {
            fputs(separator, stream);
            sluice_record_print(records[slot], stream);
            separator = ",\n";
        }
    fputs("]}\n", stream);
}

/* Renames a temporary file, so that a reader never sees a partial one. The caller holds the lock. */
static void save_records()
{
    char temporary_path[sizeof output.path + 8];
    snprintf(temporary_path, sizeof temporary_path, "%s.new", output.path);
    FILE *stream = fopen(temporary_path, "we");
    if (stream) {
        print_records(stream);
        bool failed = ferror(stream);
        if (fclose(stream) == 0 && !failed && rename(temporary_path, output.path) == 0)
            return;
    }
    sluice_log_once("cannot save the profile %s: %s", output.path, strerror(errno));
    unlink(temporary_path);
}

void sluice_record_table_save_if_due(int64_t now)
{
    if (now < output.next_save_time || pthread_mutex_trylock(&lock) != 0)
        return;
    save_records();
    int64_t interval = SLUICE_SAVE_INTERVAL_RATIO * (sluice_get_time_ns() - now);
    output.next_save_time = now + sluice_max(interval, SLUICE_SAVE_INTERVAL_NS);
    pthread_mutex_unlock(&lock);
}

static void save_final_records()
{
    /* A forked child runs its parent's exit handlers. */
    if (getpid() != output.pid)
        return;
    pthread_mutex_lock(&lock);
    output.finished = true;
    save_records();
    pthread_mutex_unlock(&lock);
}

void sluice_record_table_enable_saving(const char *directory)
{
    /* The program may call chdir(). If `directory` is unusable, save_records reports the error. */
    char absolute[PATH_MAX];
    mkdir(directory, 0777);
    gethostname(output.node_name, sizeof output.node_name - 1);
    output.rank = sluice_host_get_job_rank();
    output.pid = getpid();
    output.start_time = sluice_get_time_ns();
    sluice_timeline_start(output.start_time);
    snprintf(output.path, sizeof output.path, "%.3900s/rank%d.%s.%d.%" PRIx64 ".record",
             realpath(directory, absolute) ? absolute : directory, output.rank, output.node_name, output.pid,
             output.start_time);
    output.next_save_time = output.start_time + SLUICE_SAVE_INTERVAL_NS;

    /* Exit may be too late: once one rank has left with an error code, mpirun kills the others. */
    sluice_host_register_finalize_hook(save_final_records);
    atexit(save_final_records);
}
