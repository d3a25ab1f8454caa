#!/bin/bash
# MPI_Finalize completes pending collective writes, and succeeds after a file was shared with a spawned job.
set -eux
run_scenario() { "$SLUICE" run "$MPIRUN" -np 2 "${@:2}" "$SLUICE_BUILD/test/mpi/programs/lifetime" "$1"; }

run_scenario pending
rm split nonblocking
run_scenario pending --mca fbtl posix
run_scenario spawn
