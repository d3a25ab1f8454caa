#include "ompi/types/contents.h"

#include "ompi/host/host.h"

#include <stdlib.h>

static_assert(sizeof(MPI_Aint) == sizeof(int64_t) && sizeof(MPI_Count) == sizeof(int64_t));

/* The number of int arguments that precede the large counts in a large-count constructor. */
static int64_t count_leading_integers(int combiner)
{
    return combiner == MPI_COMBINER_DARRAY ? 3 : combiner == MPI_COMBINER_SUBARRAY;
}

/* The index of the first large count that is an address in the constructor with int counts. */
static int64_t find_first_address(int combiner, const int64_t *large_counts)
{
    if (combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_STRUCT)
        return 1 + large_counts[0];
    return combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED_BLOCK ? 2 : 0;
}

sluice_status_t sluice_type_get_contents(MPI_Datatype type, sluice_type_contents_t **result)
{
    sluice_envelope_t envelope = sluice_get_envelope(type);
    int64_t wide_count = sluice_max(envelope.integer_count + envelope.large_count, 1);
    sluice_type_contents_t *contents =
        malloc(sizeof *contents + (wide_count + envelope.address_count) * sizeof(int64_t) +
               envelope.type_count * sizeof(MPI_Datatype));
    if (!contents)
        return sluice_fail_memory();
    int64_t *integers = (int64_t *)(contents + 1), *addresses = integers + wide_count;
    MPI_Datatype *types = (MPI_Datatype *)(addresses + envelope.address_count);
    /* The int arguments arrive at the end of `integers`, and are widened in place. That end follows the large
     * counts, because at most half of a constructor's int arguments precede them. */
    int *narrow_integers = (int *)addresses - envelope.integer_count;
    int64_t leading_count = envelope.large_count ? count_leading_integers(envelope.combiner) : 0,
            *large_counts = integers + leading_count;

    integers[0] = 0;
    if (envelope.combiner != MPI_COMBINER_NAMED)
        sluice_host_get_type_contents(type, &envelope, narrow_integers, (MPI_Aint *)addresses,
                                      (MPI_Count *)large_counts, types);
    for (int64_t i = 0; i < envelope.integer_count; i++) {
        int value;
        memcpy(&value, &narrow_integers[i], sizeof value); /* it aliases `integers` */
        integers[i < leading_count ? i : i + envelope.large_count] = value;
    }
    if (envelope.large_count)
        addresses = large_counts + find_first_address(envelope.combiner, large_counts);
    *contents =
        (sluice_type_contents_t){envelope.combiner, integers, addresses, envelope.type_count, types, nullptr};
    *result = contents;
    return SLUICE_OK;
}

void sluice_type_free_contents(sluice_type_contents_t *contents)
{
    for (int64_t i = 0; i < contents->type_count; i++)
        sluice_host_release_type(contents->types[i]);
    free(contents);
}

MPI_Datatype sluice_type_unwrap(MPI_Datatype type, bool unwrap_resized)
{
    for (MPI_Datatype outer = type, inner;; outer = inner) {
        sluice_envelope_t envelope = sluice_get_envelope(outer);
        if (envelope.combiner != MPI_COMBINER_DUP &&
            !(unwrap_resized && envelope.combiner == MPI_COMBINER_RESIZED))
            return outer;
        sluice_host_get_type_contents(outer, &envelope, (int[1]){}, (MPI_Aint[2]){}, (MPI_Count[2]){},
                                      &inner);
        if (outer != type)
            sluice_host_release_type(outer);
    }
}
