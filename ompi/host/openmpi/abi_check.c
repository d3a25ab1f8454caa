/* Checks that the running Open MPI has the ABI of the headers that Sluice was built with. */
#include "ompi/host/openmpi/activation.h"
#include "ompi/host/openmpi/module.h"

#include "ompi/communicator/communicator.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/errhandler/errcode.h"
#include "opal/util/proc.h"

/* libmpi exports these, but its headers do not declare them. */
extern opal_class_t ompi_file_t_class, ompi_mpi_errcode_t_class;

/* Configure options such as --enable-debug change these structs within one release series. */
static bool has_same_struct_sizes()
{
#define HAS_SAME_SIZE(type) (OBJ_CLASS(type)->cls_sizeof == sizeof(type))
    return HAS_SAME_SIZE(ompi_file_t) && HAS_SAME_SIZE(ompi_request_t) &&
           HAS_SAME_SIZE(ompi_communicator_t) && HAS_SAME_SIZE(ompi_datatype_t) &&
           HAS_SAME_SIZE(ompi_mpi_errcode_t) && HAS_SAME_SIZE(opal_proc_t) && HAS_SAME_SIZE(mca_base_var_t);
}

const char *sluice_host_find_abi_mismatch()
{
    char library_version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(library_version, &length);
    if (!sluice_is_host_series(library_version))
        return "the release series differs";
    return has_same_struct_sizes() ? nullptr : "the sizes of Open MPI's internal structs differ";
}

/* The first call comes while Open MPI loads components, which one thread does. */
bool sluice_host_is_compatible()
{
    static bool is_checked;
    static const char *mismatch;
    if (!is_checked && (mismatch = sluice_host_find_abi_mismatch()) && sluice_is_launcher_rank_zero())
        sluice_log("components built for Open MPI %d.%d are on the component path, but %s: "
                   "rebuild or remove them",
                   OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, mismatch);
    is_checked = true;
    return !mismatch;
}
