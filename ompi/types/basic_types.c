/* The predefined types, with the sizes that MPI 4.1 gives them in external32 (section 14.5.2). */
#include "ompi/types/basic_types.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>

/* clang-format off */
#define SIGNED(type, size)   {MPI_##type, SLUICE_SIGNED, 1, size, 0}
#define UNSIGNED(type, size) {MPI_##type, SLUICE_UNSIGNED, 1, size, 0}
#define LOGICAL(type, size)  {MPI_##type, SLUICE_LOGICAL, 1, size, 0}
#define REAL(type, size)     {MPI_##type, SLUICE_IEEE, 1, size, 0}
#define COMPLEX(type, size)  {MPI_##type, SLUICE_IEEE, 2, size, 0}

static sluice_basic_type_t basic_types[] = {
    UNSIGNED(BYTE, 1), UNSIGNED(PACKED, 1), SIGNED(CHAR, 1), UNSIGNED(WCHAR, 2),
    LOGICAL(C_BOOL, 1), LOGICAL(CXX_BOOL, 1),
    SIGNED(SIGNED_CHAR, 1), SIGNED(SHORT, 2), SIGNED(INT, 4), SIGNED(LONG, 4), SIGNED(LONG_LONG, 8),
    UNSIGNED(UNSIGNED_CHAR, 1), UNSIGNED(UNSIGNED_SHORT, 2), UNSIGNED(UNSIGNED, 4),
    UNSIGNED(UNSIGNED_LONG, 4), UNSIGNED(UNSIGNED_LONG_LONG, 8),
    SIGNED(INT8_T, 1), SIGNED(INT16_T, 2), SIGNED(INT32_T, 4), SIGNED(INT64_T, 8),
    UNSIGNED(UINT8_T, 1), UNSIGNED(UINT16_T, 2), UNSIGNED(UINT32_T, 4), UNSIGNED(UINT64_T, 8),
    SIGNED(AINT, 8), SIGNED(COUNT, 8), SIGNED(OFFSET, 8),
    REAL(FLOAT, 4), REAL(DOUBLE, 8), {MPI_LONG_DOUBLE, SLUICE_LONG_DOUBLE, 1, 16, 0},
    COMPLEX(C_FLOAT_COMPLEX, 4), COMPLEX(C_DOUBLE_COMPLEX, 8),
    COMPLEX(CXX_FLOAT_COMPLEX, 4), COMPLEX(CXX_DOUBLE_COMPLEX, 8),
    {MPI_C_LONG_DOUBLE_COMPLEX, SLUICE_LONG_DOUBLE, 2, 16, 0},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, SLUICE_LONG_DOUBLE, 2, 16, 0},
    SIGNED(CHARACTER, 1), LOGICAL(LOGICAL, 4), SIGNED(INTEGER, 4),
    REAL(REAL, 4), REAL(DOUBLE_PRECISION, 8), COMPLEX(COMPLEX, 4), COMPLEX(DOUBLE_COMPLEX, 8),
#ifdef MPI_INTEGER8
    SIGNED(INTEGER1, 1), SIGNED(INTEGER2, 2), SIGNED(INTEGER4, 4), SIGNED(INTEGER8, 8),
    REAL(REAL4, 4), REAL(REAL8, 8), COMPLEX(COMPLEX8, 4), COMPLEX(COMPLEX16, 8),
#endif
#ifdef MPI_LOGICAL8
    LOGICAL(LOGICAL1, 1), LOGICAL(LOGICAL2, 2), LOGICAL(LOGICAL4, 4), LOGICAL(LOGICAL8, 8),
#endif
#ifdef MPI_LOGICAL16
    LOGICAL(LOGICAL16, 16),
#endif
#ifdef MPI_INTEGER16
    SIGNED(INTEGER16, 16),
#endif
#ifdef MPI_REAL2
    REAL(REAL2, 2),
#endif
#ifdef MPI_REAL16
    REAL(REAL16, 16),
#endif
#ifdef MPI_COMPLEX4
    COMPLEX(COMPLEX4, 2),
#endif
#ifdef MPI_COMPLEX32
    COMPLEX(COMPLEX32, 16),
#endif
};

static const sluice_pair_type_t pairs[] = {
    {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT}, {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
    {MPI_LONG_INT, MPI_LONG, MPI_INT}, {MPI_SHORT_INT, MPI_SHORT, MPI_INT}, {MPI_2INT, MPI_INT, MPI_INT},
    {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT}, {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
    {MPI_2REAL, MPI_REAL, MPI_REAL}, {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
#ifdef MPI_2COMPLEX
    {MPI_2COMPLEX, MPI_COMPLEX, MPI_COMPLEX}, {MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX},
#endif
};
/* clang-format on */

static_assert(SLUICE_COUNT_OF(basic_types) <= SLUICE_BASIC_TYPES_MAX, "raise the limit");

/* It queries no other type than `type`, since the query fails for an optional type that the library lacks. */
const sluice_basic_type_t *sluice_find_basic_type(MPI_Datatype type)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (sluice_basic_type_t *entry = basic_types; entry < basic_types + SLUICE_COUNT_OF(basic_types);
         entry++)
        if (entry->type == type) {
            pthread_mutex_lock(&lock);
            if (entry->size == 0)
                PMPI_Type_size(type, &entry->size);
            pthread_mutex_unlock(&lock);
            return entry->size > 0 ? entry : nullptr;
        }
    return nullptr;
}

static sluice_basic_type_t describe_f90(MPI_Datatype type, int combiner, int size, int precision)
{
    int scalar_count = combiner == MPI_COMBINER_F90_COMPLEX ? 2 : 1, width = size / scalar_count;
    sluice_encoding_t encoding = combiner == MPI_COMBINER_F90_INTEGER ? SLUICE_SIGNED : SLUICE_IEEE;
    /* Fortran takes the least precise kind that suffices, which is C's long double before it is a quad. */
    if (encoding == SLUICE_IEEE && width > (int)sizeof(double) && precision <= LDBL_DIG)
        return (sluice_basic_type_t){type, SLUICE_LONG_DOUBLE, scalar_count, 16, size};
    return (sluice_basic_type_t){type, encoding, scalar_count, width, size};
}

/* The entries are never freed, like the f90 types themselves. */
const sluice_basic_type_t *sluice_find_f90_type(MPI_Datatype type, int combiner, int size, int precision)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct f90_entry {
        sluice_basic_type_t basic_type;
        struct f90_entry *next;
    } *entries;
    pthread_mutex_lock(&lock);
    struct f90_entry *entry = entries;
    while (entry && entry->basic_type.type != type)
        entry = entry->next;
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (struct f90_entry){describe_f90(type, combiner, size, precision), entries};
        entries = entry;
    }
    pthread_mutex_unlock(&lock);
    return entry ? &entry->basic_type : nullptr;
}

int sluice_basic_type_get_index(const sluice_basic_type_t *basic_type)
{
    uint64_t index =
        (uint64_t)(sluice_to_address(basic_type) - sluice_to_address(basic_types)) / sizeof *basic_type;
    return index < SLUICE_COUNT_OF(basic_types) ? (int)index : -1;
}

const sluice_pair_type_t *sluice_find_pair_type(MPI_Datatype type)
{
    for (int i = 0; i < SLUICE_COUNT_OF(pairs); i++)
        if (pairs[i].type == type)
            return &pairs[i];
    return nullptr;
}
