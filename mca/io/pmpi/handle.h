/* What an MPI_File points to. Handles are reused and never freed, so that a stale one can be detected. */
#pragma once

#include "ompi/api/sluice_api.h"

typedef struct sluice_handle {
    sluice_file_t *file; /* nullptr unless it is open */
    MPI_Errhandler errhandler;
    int index;
    struct sluice_handle *next_free;
} sluice_handle_t;

/* Returns nullptr without memory. */
sluice_handle_t *sluice_handle_create();
void sluice_handle_free(sluice_handle_t *handle);
/* Returns nullptr if no handle has that index. Those that exist have consecutive indices from 0. */
sluice_handle_t *sluice_handle_find(int index);

/* Returns nullptr unless `handle` is an open file. */
static inline sluice_file_t *sluice_get_open_file(MPI_File handle)
{
    const sluice_handle_t *object = handle == MPI_FILE_NULL ? nullptr : (sluice_handle_t *)handle;
    return object ? object->file : nullptr;
}
