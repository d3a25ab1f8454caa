/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, in the reverse order of their setting. */
#pragma once

#include <mpi.h>

static inline int sluice_call_finalize_hook(MPI_Comm, int, void *hook, void *)
{
    (__extension__(void (*)()) hook)();
    return MPI_SUCCESS;
}

static inline void sluice_attach_finalize_hook(void (*hook)())
{
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sluice_call_finalize_hook, &key, nullptr);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, __extension__(void *) hook);
    PMPI_Comm_free_keyval(&key);
}
