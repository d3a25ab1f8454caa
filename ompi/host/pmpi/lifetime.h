/* The lifetime of MPI, as the front end observes it. MPI runs from the first MPI_Init or MPI_Session_init to
 * the last finalize, and can start again. The caller serializes these functions. */
#pragma once

#include <mpi.h>

/* After the library's MPI_Init or MPI_Session_init has succeeded. */
void sluice_lifetime_begin_world();
void sluice_lifetime_begin_session(int job_rank);
/* Before the library's MPI_Finalize or MPI_Session_finalize. */
void sluice_lifetime_end_world();
void sluice_lifetime_end_session();

/* Whether every valid communicator belongs to the World Model. */
bool sluice_lifetime_is_world_only();
