/* What a process loads once: its parameters, its default hints and its components. */
#pragma once

#include "opal/framework.h"
#include "opal/hints.h"

#include <limits.h>

typedef enum {
    SLUICE_FS,
    SLUICE_FBTL,
    SLUICE_FCOLL,
    SLUICE_SHAREDFP,
    SLUICE_GPU, /* loaded last: see sluice_gpu_next_object */
    SLUICE_FRAMEWORK_COUNT
} sluice_framework_id_t;

typedef struct {
    const char *io_name; /* of one of our io components that Open MPI has loaded */
    int64_t priority, delete_priority;
    int64_t timing, verbose_hints, verbose_routes;
    /* Thresholds that select a route, in bytes. With 0, the layer's tuning.h applies. */
    int64_t small_write_max_size, two_phase_max_extent, coalesce_max_size, worker_min_size;
    int64_t gpu_copy_size;
    int64_t write_behind_buffer_size, write_behind_max_delay;
    char staging_directory[PATH_MAX];
    sluice_hints_t hints; /* the defaults of a new file */
    sluice_framework_t frameworks[SLUICE_FRAMEWORK_COUNT];
} sluice_config_t;

SLUICE_API extern sluice_config_t sluice_config;

static inline int64_t sluice_config_get_threshold(int64_t parameter, int64_t default_value)
{
    return parameter > 0 ? parameter : default_value;
}

/* Registers and reads the parameters io_<name>_*. The name is "ompio" or "sluice". */
void sluice_config_register_parameters(const char *name);
/* Registers the parameters of a component that the host has loaded. */
void sluice_config_register_component(const char *framework, const sluice_component_t *component);

/* The value of a text parameter io_sluice_<name> or io_ompio_<name>. It is valid until the next parameter is
 * read. */
const char *sluice_config_get_text(const char *name);

sluice_hints_log_level_t sluice_config_get_hints_log_level(bool is_log_rank);

/* Loads the parameters and components. Later calls have no effect. */
SLUICE_API void sluice_config_load();
