/* Basic types. An element is a value of one: the unit that a data representation converts. */
#pragma once

#include "opal/status.h"

#include <mpi.h>

typedef enum {
    SLUICE_SIGNED,
    SLUICE_UNSIGNED,
    SLUICE_LOGICAL,
    SLUICE_IEEE,
    SLUICE_LONG_DOUBLE
} sluice_encoding_t;

typedef struct {
    MPI_Datatype type;
    sluice_encoding_t encoding;
    int scalar_count;  /* 2 if complex */
    int external_size; /* of one scalar, in external32 */
    int size;          /* of the whole element, in memory */
} sluice_basic_type_t;

enum { SLUICE_BASIC_TYPES_MAX = 80 };

/* nullptr for a pair type, and for one that this MPI library lacks. */
const sluice_basic_type_t *sluice_find_basic_type(MPI_Datatype type);

/* The basic type of a result of MPI_Type_create_f90_integer, _real or _complex. */
const sluice_basic_type_t *sluice_find_f90_type(MPI_Datatype type, int combiner, int size, int precision);

/* Below SLUICE_BASIC_TYPES_MAX; -1 for an f90 type. */
int sluice_basic_type_get_index(const sluice_basic_type_t *basic_type);

/* A type of MPI_MINLOC and MPI_MAXLOC. */
typedef struct {
    MPI_Datatype type, value, index;
} sluice_pair_type_t;

const sluice_pair_type_t *sluice_find_pair_type(MPI_Datatype type);
