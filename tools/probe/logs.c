#include "tools/probe/logs.h"

#include "mca/sharedfp/base/log/replay.h"
#include "tools/probe/output.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PREFIX_SIZE = 64 };

/* The state of a file is the highest of its logs. */
typedef enum { ORPHANED, UNKNOWN, IN_USE } log_state_t;

/* The logs of one file, whose names have the same prefix. */
typedef struct {
    char prefix[PREFIX_SIZE];
    int64_t file_name_hash, log_count, bytes;
    log_state_t state;
} log_group_t;

/* Returns the length of the prefix that identifies the file, or 0 unless `name` is that of a log or of the
 * link to a staging log. */
static int parse_log_name(const char *name, int64_t *file_name_hash)
{
    char prefix[PREFIX_SIZE];
    for (const char *dash = name; (dash = strchr(dash + 1, '-'));) {
        *file_name_hash = strtoll(dash + 1, nullptr, 16);
        int length = snprintf(prefix, sizeof prefix, LOG_FILE_FORMAT, *file_name_hash);
        if (strncmp(name, prefix, length) == 0)
            return length;
        length = snprintf(prefix, sizeof prefix, LOG_LINK_PREFIX_FORMAT, *file_name_hash);
        if (strncmp(name, prefix, length) == 0)
            return length;
    }
    return 0;
}

/* The state of a staging log on another node is unknown. */
static void add_log(log_group_t *group, const char *directory, const char *name)
{
    log_set_t set = {};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (readlink(path, set.path_prefix, sizeof set.path_prefix - 1) < 0)
        memcpy(set.path_prefix, path, sizeof path);
    char *suffix = strrchr(set.path_prefix, '.');
    if (!suffix)
        return;
    int rank = strcmp(suffix, ".done") == 0 ? LOG_DONE : (int)(strtol(suffix + 1, nullptr, 10) & INT_MAX);
    *suffix = '\0';
    sluice_status_t status = log_set_add_rank(&set, rank);
    if (!status)
        status = log_set_check_abandoned(&set);
    log_state_t state = status == SLUICE_ERR_FILE_IN_USE ? IN_USE
                        : status || !set.log_count       ? UNKNOWN
                                                         : ORPHANED;
    group->state = sluice_max(group->state, state);
    group->bytes += set.log_count ? set.logs->file_size : 0;
    group->log_count++;
    sluice_error_clear();
    log_set_free(&set);
}

/* The file's name is in hexadecimal, and is empty if the directory has no such file. */
static void print_group(const log_group_t *group, struct dirent *const *entries, int entry_count)
{
    static const char *const state_names[] = {"orphaned", "unknown", "in_use"};
    char hex_name[2 * NAME_MAX + 1] = "";
    for (int i = 0; i < entry_count && !*hex_name; i++) {
        const char *name = entries[i]->d_name;
        if (log_hash_file_name(name) != group->file_name_hash)
            continue;
        for (size_t index = 0; name[index]; index++)
            snprintf(hex_name + 2 * index, 3, "%02x", (unsigned char)name[index]);
    }
    print_record("logs\t%s\t%s\t%" PRId64 "\t%" PRId64 "\t%s", hex_name, group->prefix, group->log_count,
                 group->bytes, state_names[group->state]);
}

bool print_logs(const char *directory)
{
    struct dirent **entries;
    /* Sorting makes the logs of one file adjacent. */
    int entry_count = scandir(directory, &entries, nullptr, alphasort);
    if (entry_count < 0) {
        perror("scandir() failed");
        return false;
    }
    log_group_t group = {};
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;
        int64_t file_name_hash;
        int length = parse_log_name(name, &file_name_hash);
        if (length == 0)
            continue;
        if (strncmp(name, group.prefix, length) != 0) {
            if (group.log_count > 0)
                print_group(&group, entries, entry_count);
            group = (log_group_t){.file_name_hash = file_name_hash};
            memcpy(group.prefix, name, length);
        }
        add_log(&group, directory, name);
    }
    if (group.log_count > 0)
        print_group(&group, entries, entry_count);
    for (int i = 0; i < entry_count; i++)
        free(entries[i]);
    free((void *)entries);
    return true;
}
