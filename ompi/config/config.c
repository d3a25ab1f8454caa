#include "ompi/config/config.h"

#include "mca/fs/fs.h"
#include "ompi/config/parameter_registry.h"
#include "ompi/host/host.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

sluice_config_t sluice_config = {
    .priority = 60,
    .delete_priority = 60,
    .write_behind_max_delay = 30,
    .frameworks =
        {{.name = "fs"}, {.name = "fbtl"}, {.name = "fcoll"}, {.name = "sharedfp"}, {.name = "gpu"}},
};

static const sluice_parameter_t io_parameters[] = {
    {"priority", SLUICE_INTEGER, "60", &sluice_config.priority, "Priority of Sluice among the io components"},
    {"delete_priority", SLUICE_INTEGER, "60", &sluice_config.delete_priority,
     "The same, for MPI_File_delete"},
    {"coll_timing_info", SLUICE_TRISTATE, "automatic", &sluice_config.timing,
     "true prints, at close, the time that collective calls spent in exchange and in I/O"},
    {"profile", SLUICE_TEXT, "", nullptr,
     "Output directory of each rank's records, for sluice profile --load; true means ./sluice-profile"},
    {"verbose_info_parsing", SLUICE_INTEGER, "0", &sluice_config.verbose_hints,
     "1 has rank 0 print the result of each hint; 2 has every rank do so"},
    {"verbose_routes", SLUICE_INTEGER, "0", &sluice_config.verbose_routes,
     "1 has rank 0 print the route of each collective or nonblocking call; 2 has every rank do so"},
    {"two_phase_max_extent", SLUICE_SIZE, "-1", &sluice_config.two_phase_max_extent,
     "A collective call uses two-phase I/O if its mean extent is shorter; -1 depends on the file system"},
    {"small_write_max_size", SLUICE_SIZE, "-1", &sluice_config.small_write_max_size,
     "The largest collective write of one rank that rank 0 may aggregate; -1 is the maximum, 256 KiB"},
    {"coalesce_max_size", SLUICE_SIZE, "-1", &sluice_config.coalesce_max_size,
     "The largest nonblocking call that may be coalesced with others; -1 is 16 KiB"},
    {"worker_min_size", SLUICE_SIZE, "-1", &sluice_config.worker_min_size,
     "The size from which a nonblocking call runs on the worker thread; -1 is 1 MiB"},
    {"write_behind_buffer_size", SLUICE_SIZE, "-1", &sluice_config.write_behind_buffer_size,
     "Bytes of each rank's write-behind buffer, for all its files; -1 is 64 MiB"},
    {"write_behind_max_delay", SLUICE_INTEGER, "30", &sluice_config.write_behind_max_delay,
     "Seconds after which write-behind flushes a write, if its rank has not communicated"},
    {"staging_directory", SLUICE_TEXT, "", nullptr,
     "A node-local directory for the data that exceeds the write-behind buffer; without one, that is "
     "flushed"},
    {"gpu_copy_size", SLUICE_SIZE, "-1", &sluice_config.gpu_copy_size,
     "The size of each copy between GPU memory and a pinned buffer; -1 is 4 MiB"},
    {"activation_timeout", SLUICE_INTEGER, "30", nullptr,
     "Preload front end: seconds that MPI_Init waits for the next rank to load Sluice; 0 skips the check"},
    {}};

/* A parameter left at its default changes nothing, so that two names can set one value. */
static void read_parameter(const char *framework, const char *component, const sluice_parameter_t *parameter,
                           bool should_log)
{
    int64_t unused, *value = parameter->value ? parameter->value : &unused;
    const char *text = sluice_host_register_string(framework, component, parameter->name,
                                                   parameter->default_value, parameter->help);
    sluice_registry_add(framework, component, parameter, text);
    if (parameter->type != SLUICE_TEXT && strcmp(text, parameter->default_value) != 0 &&
        !sluice_setting_parse(parameter->type, text, value) && should_log)
        sluice_log("ignoring \"%s\" for the parameter %s_%s_%s: expected %s", text, framework, component,
                   parameter->name, sluice_setting_describe_syntax(parameter->type));
}

static void read_io_parameters(const char *name, bool should_log)
{
    for (const sluice_parameter_t *parameter = io_parameters; parameter->name; parameter++)
        read_parameter("io", name, parameter, should_log);
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++) {
        int64_t *value = (int64_t *)((char *)&sluice_config.hints + hint->field);
        sluice_parameter_t parameter = {hint->parameter, hint->type, hint->default_value, value, hint->help};
        if (parameter.name)
            read_parameter("io", name, &parameter, should_log);
    }
}

void sluice_config_register_parameters(const char *name)
{
    sluice_config.io_name = name;
    /* The io_ompio_ names hold whichever name Sluice was selected by. */
    read_io_parameters("ompio", false);
    read_io_parameters(name, false);
}

static void read_component_parameters(const char *framework, sluice_component_entry_t *entry, bool should_log)
{
    const sluice_component_t *component = entry->component;
    char priority[16];
    snprintf(priority, sizeof priority, "%d", component->priority);
    const sluice_parameter_t common[] = {
        {"priority", SLUICE_INTEGER, priority, &entry->priority,
         "Priority of this Sluice component: the highest that can serve a file is selected"},
        {"verbose", SLUICE_INTEGER, "0", &entry->verbose,
         "Above 0, logs whether it is selected for each file, and why"},
    };
    for (int i = 0; i < SLUICE_COUNT_OF(common); i++)
        read_parameter(framework, component->name, &common[i], should_log);
    for (auto parameter = component->parameters; parameter && parameter->name; parameter++) {
        if (parameter->value)
            sluice_setting_parse(parameter->type, parameter->default_value, parameter->value);
        read_parameter(framework, component->name, parameter, should_log);
    }
}

void sluice_config_register_component(const char *framework, const sluice_component_t *component)
{
    read_component_parameters(framework, &(sluice_component_entry_t){.component = component}, false);
}

static void load_framework(sluice_framework_t *framework, bool is_log_rank)
{
    char path[4 * PATH_MAX], *rest;
    framework->is_log_rank = is_log_rank;
    sluice_host_get_component_path(path, sizeof path);
    for (char *directory = strtok_r(path, ":", &rest); directory; directory = strtok_r(nullptr, ":", &rest))
        sluice_framework_load(framework, directory);
    for (int i = 0; i < framework->count; i++)
        read_component_parameters(framework->name, &framework->entries[i], is_log_rank);
    static const sluice_parameter_t verbose = {"verbose", SLUICE_INTEGER, "0", nullptr,
                                               "Above 0, logs the query of each component for each file"};
    framework->verbose = sluice_host_register_integer(framework->name, "base", verbose.name, 0, verbose.help);
    char level[16];
    snprintf(level, sizeof level, "%d", (int)framework->verbose);
    sluice_registry_add(framework->name, "base", &verbose, level);
    const char *help = "Components to use (a,b), or not to use (^a,b)";
    sluice_framework_restrict(framework,
                              sluice_host_register_string(framework->name, nullptr, nullptr, "", help));
}

sluice_hints_log_level_t sluice_config_get_hints_log_level(bool is_log_rank)
{
    if (!is_log_rank)
        return SLUICE_LOG_NOTHING;
    return sluice_config.verbose_hints > 0 ? SLUICE_LOG_EACH_HINT : SLUICE_LOG_WARNINGS;
}

const char *sluice_config_get_text(const char *name)
{
    const char *text = sluice_host_register_string("io", "sluice", name, "", "");
    return *text ? text : sluice_host_register_string("io", "ompio", name, "", "");
}

static void load_config()
{
    bool is_log_rank = sluice_host_is_log_rank();
    sluice_hints_init(&sluice_config.hints);
    /* Once for each process, as in ROMIO. The user's parameters override the site's file. */
    sluice_hints_read_system_file(&sluice_config.hints, sluice_config_get_hints_log_level(is_log_rank));
    read_io_parameters("ompio", is_log_rank);
    read_io_parameters("sluice", is_log_rank);
    snprintf(sluice_config.staging_directory, PATH_MAX, "%s", sluice_config_get_text("staging_directory"));
    for (int i = 0; i < SLUICE_FRAMEWORK_COUNT; i++)
        load_framework(&sluice_config.frameworks[i], is_log_rank);
    sluice_fs_set_coherent_types(sluice_host_register_string("fs", "ufs", "coherent_types", "", ""),
                                 is_log_rank);
    if (is_log_rank)
        sluice_registry_check_environment();
}

void sluice_config_load()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_config);
}
