#include "test/support/route_log.h"
#include "ompi/config/config.h"
#include "test/support/process.h"

#include <dlfcn.h>
#include <link.h>

static int64_t saved_verbosity;

static int find_library(struct dl_phdr_info *object, size_t, void *path)
{
    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "/libsluice.so") || strstr(object->dlpi_name, "/libsluice-pmpi.so");
}

/* Sluice reads its MCA parameters once, and logging in all tests would distort their system call counts. */
static sluice_config_t *find_config()
{
    const char *path;
    REQUIRE(dl_iterate_phdr(find_library, &path));
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(library);
    sluice_config_t *config = dlsym(library, "sluice_config");
    REQUIRE(config);
    dlclose(library);
    return config;
}

void begin_route_capture()
{
    sluice_config_t *config = find_config();
    saved_verbosity = config->verbose_routes;
    config->verbose_routes = 2;
    begin_stderr_capture();
}

const char *end_route_capture()
{
    const char *log = end_stderr_capture();
    find_config()->verbose_routes = saved_verbosity;
    return log;
}

int count_routes(const char *log, const char *route_name)
{
    int count = 0;
    const char *suffix = format_string(": route %s\n", route_name);
    for (const char *match = log; (match = strstr(match, suffix)); match++)
        count++;
    return count;
}
