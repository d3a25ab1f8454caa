#!/bin/bash
# The worker thread's CPU affinity is limited to the CPUs of the job's ranks.
set -eux
cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
"$SLUICE" run "$MPIRUN" -np 1 taskset -c "$cpu" "$SLUICE_BUILD/test/mpi/programs/worker_cpus" >output
[ "$(sort -u output)" = 1 ]
