/* The individual file pointer. Positions are in bytes of the view. */
#pragma once

#include "ompi/handle/handle.h"

static inline void sluice_individual_pointer_set(sluice_file_t *file, int64_t position)
{
    file->individual_pointer = position;
}

/* Advances the pointer by `bytes`, and returns its previous position. Threads may call it concurrently. */
static inline sluice_status_t sluice_individual_pointer_reserve(sluice_file_t *file, int64_t bytes,
                                                                int64_t *position)
{
    *position = file->individual_pointer;
    do
        SLUICE_TRY(sluice_view_check_range(&file->view, *position, bytes));
    while (!atomic_compare_exchange_weak(&file->individual_pointer, position, *position + bytes));
    return SLUICE_OK;
}
