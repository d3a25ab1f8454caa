/* The lifetime of MPI. From Open MPI 5.0, the runtime lasts from the first MPI_Init or MPI_Session_init to
 * the last finalize, and can start again. MPI_COMM_WORLD and MPI_COMM_SELF exist only in the World Model. */
#include "ompi_config.h"

#include "ompi/runtime/mpiruntime.h"
#if OMPI_MAJOR_VERSION >= 5
#include "ompi/instance/instance.h"
#include "opal/runtime/opal.h"
#endif

#include "ompi/host/finalize_hook.h"
#include "ompi/host/host.h"

#include <stdatomic.h>

void sluice_host_register_finalize_hook(void (*hook)())
{
    if (!sluice_host_has_finalize_begun())
        sluice_attach_finalize_hook(hook);
}

bool sluice_host_has_finalize_begun()
{
    return ompi_mpi_state != OMPI_MPI_STATE_INIT_COMPLETED;
}

#if OMPI_MAJOR_VERSION >= 5

static atomic_int generation = 1;
static atomic_bool has_cleanup;

static void end_generation()
{
    generation++;
    has_cleanup = false;
}

int sluice_host_get_generation()
{
    if (!has_cleanup && !atomic_exchange(&has_cleanup, true))
        opal_finalize_register_cleanup(end_generation);
    return generation;
}

bool sluice_host_is_finalized()
{
    return ompi_instance_count == 0;
}

#else

int sluice_host_get_generation()
{
    return 1;
}

bool sluice_host_is_finalized()
{
    return ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

#endif
