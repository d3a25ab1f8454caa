#!/bin/bash
# MPI_Error_string names either the file on which the call failed or no file.
set -eux
touch present
for scenario in sequential threads ranks; do
    "$SLUICE" run "$MPIRUN" -np 2 "$SLUICE_BUILD/test/mpi/programs/error_string" $scenario
done
