#!/bin/bash
# Files work in a second MPI session, and in a session that outlives the World Model.
set -eu
program=$SLUICE_BUILD/test/mpi/programs/lifetime
if [ -n "$OMPI_INFO" ] && "$OMPI_INFO" --version | grep -q 'Open MPI v4'; then
    echo "sessions need Open MPI 5.0"
    exit 77
fi
set -x
"$SLUICE" run "$MPIRUN" -np 2 "$program" sessions
"$SLUICE" run "$MPIRUN" -np 2 "$program" session-after-finalize
rm first second
"$SLUICE" run "$MPIRUN" -np 2 --mca fbtl posix --mca sharedfp messages --mca io_ompio_profile records "$program" sessions
[ "$(find records -name 'rank[01].*.record' | wc -l)" -eq 2 ]
