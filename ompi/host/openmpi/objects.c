/* Reads the internals of communicators, datatypes and error codes, where the public calls are too slow or
 * absent. */
#include "ompi_config.h"

#include "ompi/communicator/communicator.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/datatype/ompi_datatype_internal.h"
#include "ompi/errhandler/errcode.h"

#include "ompi/host/host.h"

bool sluice_host_spans_nodes(MPI_Comm comm)
{
    return ompi_group_have_remote_peers(comm->c_local_group);
}

MPI_Comm sluice_host_get_predefined_comm(MPI_Comm comm)
{
    /* A duplicate shares its group. */
    const MPI_Comm predefined[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    for (int i = 0; i < SLUICE_COUNT_OF(predefined) && !sluice_host_has_finalize_begun(); i++)
        if (comm->c_local_group == predefined[i]->c_local_group)
            return predefined[i];
    return comm;
}

bool sluice_host_is_dynamic(MPI_Comm comm)
{
    return OMPI_COMM_IS_DYNAMIC(comm);
}

int sluice_host_get_job_rank()
{
    return (int)ompi_proc_local()->super.proc_name.vpid;
}

/* MPI_Query_thread knows only the World Model. */
bool sluice_host_is_threaded()
{
    return opal_using_threads();
}

int64_t sluice_host_get_contiguous_size(MPI_Datatype type)
{
    bool is_contiguous =
        ompi_datatype_is_predefined(type) && type->super.ub - type->super.lb == (ptrdiff_t)type->super.size;
    return is_contiguous ? (int64_t)type->super.size : -1;
}

void sluice_host_get_type_markers(MPI_Datatype type, bool *lower, bool *upper)
{
    *lower = type->id == OMPI_DATATYPE_MPI_LB;
    *upper = type->id == OMPI_DATATYPE_MPI_UB;
}

bool sluice_host_has_sticky_bounds()
{
    return true;
}

MPI_Datatype sluice_host_retain_type(MPI_Datatype type)
{
    if (!ompi_datatype_is_predefined(type))
        OBJ_RETAIN(type);
    return type;
}

void sluice_host_release_type(MPI_Datatype type)
{
    if (!ompi_datatype_is_predefined(type))
        OBJ_RELEASE(type);
}

void sluice_host_get_type_contents(MPI_Datatype type, const sluice_envelope_t *envelope, int *integers,
                                   MPI_Aint *addresses, [[maybe_unused]] MPI_Count *large_counts,
                                   MPI_Datatype *types)
{
#if OMPI_MAJOR_VERSION >= 6
    size_t integer_count = envelope->integer_count, large_count = envelope->large_count,
           address_count = envelope->address_count, type_count = envelope->type_count;
    ompi_datatype_get_args(type, 1, &integer_count, integers, &large_count, large_counts, &address_count,
                           addresses, &type_count, types, nullptr);
#else
    int integer_count = (int)envelope->integer_count, address_count = (int)envelope->address_count,
        type_count = (int)envelope->type_count;
    ompi_datatype_get_args(type, 1, &integer_count, integers, &address_count, addresses, &type_count, types,
                           nullptr);
#endif
    for (int64_t i = 0; i < envelope->type_count; i++)
        sluice_host_retain_type(types[i]);
}

void sluice_host_set_error_string(int error_class, const char *text)
{
    /* Another thread may be reading the string, and snprintf would first make it empty. */
    memcpy(ompi_mpi_errnum_get_string(error_class), text, strnlen(text, MPI_MAX_ERROR_STRING - 1) + 1);
}
