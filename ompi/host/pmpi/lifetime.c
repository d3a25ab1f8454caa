#include "ompi/host/pmpi/lifetime.h"

#include "ompi/host/finalize_hook.h"
#include "ompi/host/host.h"
#include "ompi/host/launcher.h"
#include "ompi/host/pmpi/requests.h"

#include <stdatomic.h>

static atomic_int instance_count; /* the sessions, and the World Model until its last attribute callback */
static atomic_int generation, job_rank = -1;
static atomic_bool is_world_active, is_threaded;

static void begin_instance(int rank)
{
    job_rank = rank;
    if (instance_count++ == 0) {
        generation++;
        sluice_requests_start();
    }
}

static void end_instance()
{
    if (instance_count == 1)
        sluice_requests_stop();
    instance_count--;
}

void sluice_lifetime_begin_world()
{
    int rank, thread_level;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Query_thread(&thread_level);
    is_threaded = is_threaded || thread_level == MPI_THREAD_MULTIPLE;
    begin_instance(rank);
    is_world_active = true;
    /* It runs after the program's own callbacks, which may use files, as HDF5's does. */
    sluice_attach_finalize_hook(end_instance);
}

void sluice_lifetime_begin_session(int rank)
{
    is_threaded = true; /* the library may provide more than the session requested */
    begin_instance(rank);
}

void sluice_lifetime_end_world()
{
    is_world_active = false;
}

void sluice_lifetime_end_session()
{
    end_instance();
}

bool sluice_lifetime_is_world_only()
{
    return is_world_active && instance_count == 1;
}

int sluice_host_get_generation()
{
    return generation;
}

void sluice_host_register_finalize_hook(void (*hook)())
{
    if (is_world_active)
        sluice_attach_finalize_hook(hook);
}

bool sluice_host_has_finalize_begun()
{
    return !is_world_active;
}

bool sluice_host_is_finalized()
{
    return instance_count == 0;
}

int sluice_host_get_job_rank()
{
    return job_rank;
}

bool sluice_host_is_log_rank()
{
    return job_rank < 0 ? sluice_is_launcher_rank_zero() : job_rank == 0;
}

bool sluice_host_is_threaded()
{
    return is_threaded;
}
