/* The arguments of a datatype's constructor. */
#pragma once

#include "ompi/host/envelope.h"
#include "opal/status.h"

/* The arrays have the order that MPI_Type_get_contents gives the constructor with int counts, whichever
 * constructor made the type. */
typedef struct sluice_type_contents {
    int combiner;
    int64_t *integers; /* has at least one element */
    int64_t *addresses;
    int64_t type_count;
    MPI_Datatype *types;               /* valid until sluice_type_free_contents */
    struct sluice_type_contents *next; /* for the owner's use */
} sluice_type_contents_t;

sluice_status_t sluice_type_get_contents(MPI_Datatype type, sluice_type_contents_t **contents);
void sluice_type_free_contents(sluice_type_contents_t *contents);

/* Strips MPI_Type_dup, and optionally MPI_Type_create_resized. If the result is not `type`, the caller passes
 * it to sluice_host_release_type. */
MPI_Datatype sluice_type_unwrap(MPI_Datatype type, bool unwrap_resized);
