/* The struct by which Open MPI knows an fs, fbtl, fcoll or sharedfp component. Its layout is that of MCA
 * version 2.1.0, which all releases since 2.0 use. mca/io/ompio/component.c checks it against the headers. */
#pragma once

#include "mca/component_export.h"

typedef struct {
    int mca_version[3];
    char project_name[16];
    int project_version[3];
    char framework_name[32];
    int framework_version[3];
    char name[64];
    int version[3];
    int (*open)(), (*close)(), (*query)(), (*register_parameters)();
    int32_t flags_and_metadata[17];
    int (*init_query)(bool has_progress_threads, bool has_mpi_threads);
    void *(*file_query)(void *file, int *priority);
    int (*file_unquery)(void *file);
} sluice_stub_component_t;

/* The front end sets this, to register a component's parameters when Open MPI loads its stub. */
extern void (*sluice_stub_register_hook)(const char *framework, const sluice_component_t *component);
