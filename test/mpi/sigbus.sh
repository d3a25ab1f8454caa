#!/bin/bash
# Sluice's SIGBUS handler for truncated files forwards a SIGBUS that the program itself causes.
set -eux
run_scenario() { "$SLUICE" run "$MPIRUN" -np 1 --mca fbtl mmap "$SLUICE_BUILD/test/mpi/programs/sigbus" "$1"; }

run_scenario before
run_scenario after

ulimit -c 0
status=0
ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_sigbus=0 run_scenario none >output || status=$?
grep -q 'about to fault' output
[ $((status % 128)) -eq "$(kill -l BUS)" ] # MPICH's launcher does not add 128
