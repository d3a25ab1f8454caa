/* The argument checks that an MPI library makes before it calls an io component. Each returns an error class.
 */
#pragma once

#include "ompi/api/sluice_api.h"
#include "ompi/host/host.h"

static inline int check_pointer(const void *pointer)
{
    return pointer ? MPI_SUCCESS : MPI_ERR_ARG;
}

static inline int check_whence(int whence)
{
    return whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END ? MPI_SUCCESS
                                                                                      : MPI_ERR_ARG;
}

static inline int check_type(MPI_Datatype type)
{
    return type && type != MPI_DATATYPE_NULL ? MPI_SUCCESS : MPI_ERR_TYPE;
}

/* No call tells whether a type is committed, but a send checks it, and one to MPI_PROC_NULL does no more. */
static inline int check_committed_type(const sluice_file_t *file, MPI_Datatype type)
{
    if (check_type(type))
        return MPI_ERR_TYPE;
    if (sluice_host_get_contiguous_size(type) >= 0)
        return MPI_SUCCESS;
    return PMPI_Send(file, 1, type, MPI_PROC_NULL, 0, sluice_file_get_comm(file)) ? MPI_ERR_TYPE
                                                                                  : MPI_SUCCESS;
}

static inline int check_buffer(const sluice_file_t *file, int64_t count, MPI_Datatype type)
{
    return count < 0 ? MPI_ERR_COUNT : check_committed_type(file, type);
}
