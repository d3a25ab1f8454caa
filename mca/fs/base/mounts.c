/* Finds the options and the type of the mount that a file is on. */
#include "mca/fs/fs.h"
#include "opal/log.h"

#include <fnmatch.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>

static char coherent_types[1024]; /* each name is followed by a comma */

/* All mounts of one Lustre file system have the same device number, though their options may differ. statx()
 * returns the mount ID only from Linux 5.8. Returns -1 if it is unknown. */
static long get_mount_id(int fd)
{
    static const char key[] = "mnt_id:";
    char path[48], text[256];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return -1;
    text[fread(text, 1, sizeof text - 1, stream)] = '\0';
    fclose(stream);
    const char *field = strstr(text, key);
    return field ? strtol(field + strlen(key), nullptr, 10) : -1;
}

bool sluice_mount_find(const sluice_storage_t *storage, sluice_mount_t *mount)
{
    long mount_id = get_mount_id(storage->fd);
    FILE *mountinfo = mount_id >= 0 ? fopen("/proc/self/mountinfo", "re") : nullptr;
    if (!mountinfo)
        return false;
    char *line = nullptr;
    bool found = false;
    /* A line has the mount ID as its first field, the type after " - ", and the options as its last. */
    for (size_t capacity = 0; !found && getline(&line, &capacity, mountinfo) > 0;)
        found = strtol(line, nullptr, 10) == mount_id;
    if (found) {
        line[strcspn(line, "\n")] = '\0';
        snprintf(mount->options, sizeof mount->options, ",%s,", strrchr(line, ' ') + 1);
        const char *separator = strstr(line, " - "), *type = separator ? separator + strlen(" - ") : "";
        snprintf(mount->type, sizeof mount->type, "%.*s", (int)strcspn(type, " "), type);
    }
    free(line);
    fclose(mountinfo);
    return found;
}

bool sluice_mount_has_option(const sluice_mount_t *mount, const char *option)
{
    char delimited[64];
    snprintf(delimited, sizeof delimited, ",%s,", option);
    return strstr(mount->options, delimited) != nullptr;
}

/* Returns nullptr if `name` may be declared coherent, or else the reason. */
static const char *check_coherent_type(const char *name)
{
    if (fnmatch("nfs?(4)", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return "the caches of NFS clients are not coherent";
    if (fnmatch("+([[:alnum:]._-])", name, FNM_EXTMATCH) != 0 ||
        fnmatch("@(0x*|+([0-9]))", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
        strlen(name) >= sizeof(sluice_mount_t){}.type)
        return "expected a mount type as findmnt shows it, such as fuse.daos";
    return strlen(coherent_types) + strlen(name) + 1 < sizeof coherent_types ? nullptr
                                                                             : "the list is too long";
}

void sluice_fs_set_coherent_types(const char *list, bool should_log)
{
    static const char separators[] = ", \t";
    coherent_types[0] = '\0';
    for (int length; *(list += strspn(list, separators)); list += length) {
        char name[128];
        length = (int)strcspn(list, separators);
        snprintf(name, sizeof name, "%.*s", length, list);
        const char *reason = check_coherent_type(name);
        size_t used = strlen(coherent_types);
        if (!reason)
            snprintf(coherent_types + used, sizeof coherent_types - used, "%s,", name);
        else if (should_log)
            sluice_log("ignoring \"%s\" in the parameter fs_ufs_coherent_types: %s", name, reason);
    }
}

bool sluice_fs_is_declared_coherent(const sluice_storage_t *storage, uint32_t magic)
{
    sluice_mount_t mount;
    if (!coherent_types[0] || magic == NFS_SUPER_MAGIC || !sluice_mount_find(storage, &mount))
        return false;
    size_t length = strlen(mount.type);
    for (const char *name = coherent_types; *name; name = strchr(name, ',') + 1)
        if (strncasecmp(name, mount.type, length) == 0 && name[length] == ',')
            return true;
    return false;
}
