/* The MPI calls through which one rank could learn that another rank's write has completed. A row is
 * X(name without MPI_, kind, number of parameters). The other one-sided calls need no row, because nothing is
 * buffered while a window exists. */
#pragma once

#include "config.h"

#include <mpi.h>

typedef enum {
    SIGNAL,     /* another rank can observe its start. A synchronous sender observes that of a receive */
    COMPLETION, /* it only observes other ranks */
    INIT,
    FILE_CLOSE,
    WINDOW_CREATE,
    WINDOW_FREE,
    /* Blocking calls of all ranks of a communicator, which may therefore flush collectively. */
    COLLECTIVE,  /* the communicator is the last parameter */
    CONSTRUCTOR, /* the communicator is the first */
    FILE_OPEN,   /* likewise */
} call_kind_t;

/* clang-format off */
/* MPI 4 gives each of these a large-count form. */
#define COUNTED_CALLS(X) \
    X(Send, SIGNAL, 6) X(Bsend, SIGNAL, 6) X(Ssend, SIGNAL, 6) X(Rsend, SIGNAL, 6) \
    X(Isend, SIGNAL, 7) X(Ibsend, SIGNAL, 7) X(Issend, SIGNAL, 7) X(Irsend, SIGNAL, 7) \
    X(Recv, SIGNAL, 7) X(Irecv, SIGNAL, 7) X(Mrecv, SIGNAL, 5) X(Imrecv, SIGNAL, 5) \
    X(Sendrecv, SIGNAL, 12) X(Sendrecv_replace, SIGNAL, 9) \
    \
    X(Bcast, COLLECTIVE, 5) X(Ibcast, SIGNAL, 6) \
    X(Gather, COLLECTIVE, 8) X(Igather, SIGNAL, 9) X(Gatherv, COLLECTIVE, 9) X(Igatherv, SIGNAL, 10) \
    X(Scatter, COLLECTIVE, 8) X(Iscatter, SIGNAL, 9) X(Scatterv, COLLECTIVE, 9) X(Iscatterv, SIGNAL, 10) \
    X(Allgather, COLLECTIVE, 7) X(Iallgather, SIGNAL, 8) \
    X(Allgatherv, COLLECTIVE, 8) X(Iallgatherv, SIGNAL, 9) \
    X(Alltoall, COLLECTIVE, 7) X(Ialltoall, SIGNAL, 8) X(Alltoallv, COLLECTIVE, 9) X(Ialltoallv, SIGNAL, 10) \
    X(Alltoallw, COLLECTIVE, 9) X(Ialltoallw, SIGNAL, 10) \
    X(Reduce, COLLECTIVE, 7) X(Ireduce, SIGNAL, 8) X(Allreduce, COLLECTIVE, 6) X(Iallreduce, SIGNAL, 7) \
    X(Reduce_scatter, COLLECTIVE, 6) X(Ireduce_scatter, SIGNAL, 7) \
    X(Reduce_scatter_block, COLLECTIVE, 6) X(Ireduce_scatter_block, SIGNAL, 7) \
    X(Scan, COLLECTIVE, 6) X(Iscan, SIGNAL, 7) X(Exscan, COLLECTIVE, 6) X(Iexscan, SIGNAL, 7) \
    \
    X(Neighbor_allgather, SIGNAL, 7) X(Ineighbor_allgather, SIGNAL, 8) \
    X(Neighbor_allgatherv, SIGNAL, 8) X(Ineighbor_allgatherv, SIGNAL, 9) \
    X(Neighbor_alltoall, SIGNAL, 7) X(Ineighbor_alltoall, SIGNAL, 8) \
    X(Neighbor_alltoallv, SIGNAL, 9) X(Ineighbor_alltoallv, SIGNAL, 10) \
    X(Neighbor_alltoallw, SIGNAL, 9) X(Ineighbor_alltoallw, SIGNAL, 10) \
    \
    X(Win_create, WINDOW_CREATE, 6) X(Win_allocate, WINDOW_CREATE, 6) X(Win_allocate_shared, WINDOW_CREATE, 6)

#define UNCOUNTED_CALLS(X) \
    X(Start, SIGNAL, 1) X(Startall, SIGNAL, 2) X(Cancel, SIGNAL, 1) \
    X(Mprobe, SIGNAL, 5) X(Improbe, SIGNAL, 6) X(Probe, COMPLETION, 4) X(Iprobe, COMPLETION, 5) \
    X(Wait, COMPLETION, 2) X(Waitall, COMPLETION, 3) X(Waitany, COMPLETION, 4) X(Waitsome, COMPLETION, 5) \
    X(Test, COMPLETION, 3) X(Testall, COMPLETION, 4) X(Testany, COMPLETION, 5) X(Testsome, COMPLETION, 5) \
    X(Request_get_status, COMPLETION, 3) \
    \
    X(Barrier, COLLECTIVE, 1) X(Ibarrier, SIGNAL, 2) \
    X(Comm_dup, CONSTRUCTOR, 2) X(Comm_dup_with_info, CONSTRUCTOR, 3) X(Comm_idup, SIGNAL, 3) \
    X(Comm_create, CONSTRUCTOR, 3) X(Comm_create_group, SIGNAL, 4) \
    X(Comm_split, CONSTRUCTOR, 4) X(Comm_split_type, CONSTRUCTOR, 5) \
    X(Comm_set_info, SIGNAL, 2) X(Comm_free, SIGNAL, 1) \
    X(Cart_create, CONSTRUCTOR, 6) X(Cart_sub, CONSTRUCTOR, 3) X(Graph_create, CONSTRUCTOR, 6) \
    X(Dist_graph_create, CONSTRUCTOR, 9) X(Dist_graph_create_adjacent, CONSTRUCTOR, 10) \
    X(Intercomm_create, SIGNAL, 6) X(Intercomm_merge, SIGNAL, 3) \
    \
    X(Comm_spawn, SIGNAL, 8) X(Comm_spawn_multiple, SIGNAL, 9) X(Comm_accept, SIGNAL, 5) \
    X(Comm_connect, SIGNAL, 5) X(Comm_join, SIGNAL, 2) X(Comm_disconnect, SIGNAL, 1) X(Close_port, SIGNAL, 1) \
    X(Publish_name, SIGNAL, 3) X(Unpublish_name, SIGNAL, 3) X(Lookup_name, COMPLETION, 3) \
    \
    X(Win_create_dynamic, WINDOW_CREATE, 3) X(Win_free, WINDOW_FREE, 1) \
    X(File_open, FILE_OPEN, 5) X(File_close, FILE_CLOSE, 1) X(File_delete, SIGNAL, 2) \
    X(Init, INIT, 2) X(Init_thread, INIT, 4) X(Finalize, SIGNAL, 0) X(Abort, SIGNAL, 2)

/* Open MPI 5.0 has these parts of MPI 4, and not its large counts. */
#ifdef MPI_SESSION_NULL
#define MPI_4_COUNTED_CALLS(X) X(Isendrecv, SIGNAL, 12) X(Isendrecv_replace, SIGNAL, 9)
#define MPI_4_CALLS(X) \
    MPI_4_COUNTED_CALLS(X) \
    X(Pready, SIGNAL, 2) X(Pready_range, SIGNAL, 3) X(Pready_list, SIGNAL, 3) X(Parrived, COMPLETION, 3) \
    X(Comm_idup_with_info, SIGNAL, 4) X(Comm_create_from_group, SIGNAL, 5) \
    X(Intercomm_create_from_groups, SIGNAL, 8) X(Session_init, INIT, 3) X(Session_finalize, SIGNAL, 1)
#else
#define MPI_4_CALLS(X)
#endif

#if MPI_VERSION >= 4
#define LARGE_COUNT_CALLS(X) COUNTED_CALLS(X) MPI_4_COUNTED_CALLS(X)
#else
#define LARGE_COUNT_CALLS(X)
#endif

#ifdef HAVE_PMPI_REQUEST_GET_STATUS_ALL
#define MPI_4_1_CALLS(X) \
    X(Request_get_status_all, COMPLETION, 4) X(Request_get_status_any, COMPLETION, 5) \
    X(Request_get_status_some, COMPLETION, 5)
#else
#define MPI_4_1_CALLS(X)
#endif

/* `LARGE` gets the names that take the suffix _c. */
#define COMMUNICATION_CALLS(X, LARGE) \
    COUNTED_CALLS(X) UNCOUNTED_CALLS(X) MPI_4_CALLS(X) MPI_4_1_CALLS(X) LARGE_COUNT_CALLS(LARGE)
/* clang-format on */
