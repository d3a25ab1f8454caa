/* Decodes MPI datatypes into layouts. */
#pragma once

#include "ompi/types/datarep.h"

enum { SLUICE_NESTING_MAX = 10000 };

/* A datatype's bytes and bounds. */
typedef struct {
    sluice_layout_t *layout; /* a reference that the receiver owns */
    int64_t lower, upper;
    bool has_lb_marker, has_ub_marker; /* a marker overrides the bounds of a struct's other members */
} sluice_type_map_t;

typedef struct {
    const sluice_datarep_t *datarep; /* the type map in a file of this datarep; nullptr for memory */
    bool is_tagged;                  /* extents carry their sluice_basic_type_t */
} sluice_decode_options_t;

/* Time and memory are linear in its description. */
sluice_status_t sluice_type_decode(MPI_Datatype type, sluice_decode_options_t options,
                                   sluice_type_map_t *map);
