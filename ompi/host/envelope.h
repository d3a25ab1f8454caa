/* MPI_Type_get_envelope, for the types of MPI 4's large-count constructors too. */
#pragma once

#include <mpi.h>

typedef struct {
    MPI_Count integer_count, address_count, large_count, type_count;
    int combiner;
} sluice_envelope_t;

static inline sluice_envelope_t sluice_get_envelope(MPI_Datatype type)
{
    sluice_envelope_t envelope = {};
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &envelope.integer_count, &envelope.address_count, &envelope.large_count,
                             &envelope.type_count, &envelope.combiner);
#else
    int integer_count, address_count, type_count;
    PMPI_Type_get_envelope(type, &integer_count, &address_count, &type_count, &envelope.combiner);
    envelope = (sluice_envelope_t){integer_count, address_count, 0, type_count, envelope.combiner};
#endif
    return envelope;
}

/* Whether a type of this combiner is predefined, and so must not be freed. */
static inline bool sluice_combiner_is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

static inline bool sluice_type_is_predefined(MPI_Datatype type)
{
    return sluice_combiner_is_predefined(sluice_get_envelope(type).combiner);
}
