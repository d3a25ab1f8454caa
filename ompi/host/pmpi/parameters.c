/* Parameters. They come from the variables OMPI_MCA_<name>, which is also how Open MPI's mpirun passes on
 * --mca, and then from Open MPI's parameter files if that is the host. */
#include "config.h"

#include "ompi/host/host.h"
#include "opal/setting.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* In order of precedence: an earlier file, and within a file a later line. */
static struct setting {
    char *name, *value;
    struct setting *next;
} *file_settings;

#ifdef OPEN_MPI
/* Accepts `name = value` and `--mca name value`. */
static void add_setting(const char *line, struct setting **list)
{
    char name[128];
    int start = 0;
    bool is_option = sscanf(line, " %*[-]mca %127s %n", name, &start) == 1;
    if (!is_option && (sscanf(line, " %127[A-Za-z0-9_.-] = %n", name, &start) != 1 || start == 0))
        return;
    const char *value = line + start, *end = value + strlen(value);
    while (end > value && strchr(" \t\n", end[-1]))
        end--;
    bool is_quoted = is_option && end - value >= 2 && strchr("'\"", *value) && end[-1] == *value;
    struct setting setting = {strdup(name), strndup(value + is_quoted, end - value - 2L * is_quoted), *list};
    struct setting *copy = setting.name && setting.value ? malloc(sizeof *copy) : nullptr;
    if (copy) {
        *copy = setting;
        *list = copy;
    } else {
        free(setting.name);
        free(setting.value);
    }
}

static void read_file(const char *path)
{
    struct setting **tail = &file_settings;
    while (*tail)
        tail = &(*tail)->next;
    FILE *stream = fopen(path, "re");
    char line[4 * PATH_MAX];
    for (bool is_in_comment = false; stream && fgets(line, sizeof line, stream);) {
        is_in_comment |= strncmp(line + strspn(line, " \t"), "/*", 2) == 0;
        if (!is_in_comment)
            add_setting(line, tail);
        is_in_comment &= !strstr(line, "*/");
    }
    if (stream)
        fclose(stream);
}

static void read_files()
{
    const char *list = getenv("OMPI_MCA_mca_base_param_files"), *home = getenv("HOME");
    char paths[4 * PATH_MAX], *rest;
    if (list)
        snprintf(paths, sizeof paths, "%s", list);
    else
        snprintf(paths, sizeof paths, "%s/.openmpi/mca-params.conf,%s/openmpi-mca-params.conf",
                 home ? home : "", OMPI_SYSCONFDIR);
    for (char *path = strtok_r(paths, ",", &rest); path; path = strtok_r(nullptr, ",", &rest))
        read_file(path);
}
#endif

static const char *find_value(const char *name, const char *default_value)
{
    char variable[256];
    snprintf(variable, sizeof variable, "OMPI_MCA_%s", name);
    const char *value = getenv(variable);
#ifdef OPEN_MPI
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_files);
#endif
    for (const struct setting *setting = file_settings; setting && !value; setting = setting->next)
        if (strcmp(setting->name, name) == 0)
            value = setting->value;
    return value ? value : default_value;
}

const char *sluice_host_register_string(const char *framework, const char *component, const char *name,
                                        const char *default_value, const char *)
{
    char full_name[128];
    snprintf(full_name, sizeof full_name, "%s%s%s%s%s", framework, component ? "_" : "",
             component ? component : "", name ? "_" : "", name ? name : "");
    return find_value(full_name, default_value);
}

int sluice_host_register_integer(const char *framework, const char *component, const char *name,
                                 int default_value, const char *help)
{
    const char *text = sluice_host_register_string(framework, component, name, nullptr, help);
    int64_t value = default_value;
    if (text)
        sluice_setting_parse(SLUICE_INTEGER, text, &value);
    return (int)value;
}

static bool is_host_directory(const char *directory)
{
    struct stat entry, host;
    return stat(directory, &entry) == 0 && stat(OMPI_PKGLIBDIR, &host) == 0 && entry.st_dev == host.st_dev &&
           entry.st_ino == host.st_ino;
}

/* Sluice's own components are beside this library, or in a build tree beside its directory .libs. */
void sluice_host_get_component_path(char *path, size_t size)
{
    Dl_info library;
    char directories[4 * PATH_MAX], *rest;
    dladdr(&file_settings, &library);
    const char *base_name = strrchr(library.dli_fname, '/'), *home = getenv("HOME");
    bool is_in_build_tree = strstr(library.dli_fname, "/.libs/");
    snprintf(path, size, "%.*s/%s:", (int)(base_name - library.dli_fname), library.dli_fname,
             is_in_build_tree ? "../components/.libs" : PACKAGE);
    snprintf(directories, sizeof directories, "%s", find_value("mca_base_component_path", "USER_DEFAULT"));
    for (char *entry = strtok_r(directories, ":", &rest); entry; entry = strtok_r(nullptr, ":", &rest)) {
        size_t used = strlen(path);
        if (strcmp(entry, "USER_DEFAULT") == 0)
            snprintf(path + used, size - used, "%s/.openmpi/components:", home ? home : "");
        else if (!is_host_directory(entry))
            snprintf(path + used, size - used, "%s:", entry);
    }
}

bool sluice_host_is_oversubscribed()
{
    int64_t yields = 0;
    sluice_setting_parse(SLUICE_TRISTATE, find_value("mpi_yield_when_idle", "false"), &yields);
    return yields == SLUICE_ENABLE;
}

/* Open MPI aborts a spawn if the user has limited it to the BTLs that connect only one job. Other libraries
 * return an error. */
bool sluice_host_can_spawn()
{
#ifdef OPEN_MPI
    const char *pml = find_value("pml", ""), *btl = find_value("btl", "");
    if (*btl && *btl != '^' && strcmp(pml, "cm") != 0 && strcmp(pml, "ucx") != 0)
        return strstr(btl, "tcp") || strstr(btl, "openib") || strstr(btl, "ugni");
#endif
    return true;
}
