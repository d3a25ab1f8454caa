/* The properties and the references of datatypes. */
#include "ompi/host/host.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SIZE_BITS = 8, CACHE_BITS = 8 };

/* Each entry has the handle of a contiguous predefined type, which is never reused, and then its size. */
static _Atomic uint64_t size_cache[1 << CACHE_BITS];

static _Atomic uint64_t *get_cache_entry(MPI_Datatype type)
{
    return &size_cache[(uint64_t)(uintptr_t)type * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

static uint64_t encode_handle(MPI_Datatype type)
{
    return (uint64_t)(uintptr_t)type << SIZE_BITS;
}

static int64_t query_contiguous_size(MPI_Datatype type)
{
    MPI_Aint lower, extent;
    int size;
    if (sluice_get_envelope(type).combiner != MPI_COMBINER_NAMED)
        return -1;
    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &lower, &extent);
    if (size != extent || size >= 1 << SIZE_BITS)
        return -1;
    *get_cache_entry(type) = encode_handle(type) | size;
    return size;
}

int64_t sluice_host_get_contiguous_size(MPI_Datatype type)
{
    uint64_t size = *get_cache_entry(type) ^ encode_handle(type);
    return size < 1 << SIZE_BITS ? (int64_t)size : query_contiguous_size(type);
}

/* Not every mpi.h has the two constants. */
void sluice_host_get_type_markers(MPI_Datatype type, bool *lower, bool *upper)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    if (sluice_host_get_contiguous_size(type) == 0)
        PMPI_Type_get_name(type, name, &(int){});
    *lower = strcmp(name, "MPI_LB") == 0;
    *upper = strcmp(name, "MPI_UB") == 0;
}

static bool has_sticky_bounds;

static void test_sticky_bounds()
{
    MPI_Datatype members[2] = {MPI_BYTE, MPI_BYTE}, type;
    MPI_Aint lower, extent;
    PMPI_Type_create_resized(MPI_BYTE, 0, 1, &members[0]);
    PMPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 1}, members, &type);
    PMPI_Type_get_extent(type, &lower, &extent);
    has_sticky_bounds = extent == 1;
    PMPI_Type_free(&type);
    PMPI_Type_free(&members[0]);
}

/* The headers of the standard ABI do not tell which library it is. */
bool sluice_host_has_sticky_bounds()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, test_sticky_bounds);
    return has_sticky_bounds;
}

MPI_Datatype sluice_host_retain_type(MPI_Datatype type)
{
    if (!sluice_type_is_predefined(type))
        PMPI_Type_dup(type, &type);
    return type;
}

void sluice_host_release_type(MPI_Datatype type)
{
    if (!sluice_host_is_finalized() && sluice_host_get_contiguous_size(type) < 0 &&
        !sluice_type_is_predefined(type))
        PMPI_Type_free(&type);
}

void sluice_host_get_type_contents(MPI_Datatype type, const sluice_envelope_t *envelope, int *integers,
                                   MPI_Aint *addresses, [[maybe_unused]] MPI_Count *large_counts,
                                   MPI_Datatype *types)
{
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(type, envelope->integer_count, envelope->address_count, envelope->large_count,
                             envelope->type_count, integers, addresses, large_counts, types);
#else
    PMPI_Type_get_contents(type, (int)envelope->integer_count, (int)envelope->address_count,
                           (int)envelope->type_count, integers, addresses, types);
#endif
}
