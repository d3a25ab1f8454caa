#!/bin/bash
# After kill -9, every write that had completed is in the file, or in logs that `sluice recover` merges.
set -eux
program=$SLUICE_BUILD/test/mpi/programs/killed

# write_until_killed MODE FILE [MPIRUN OPTION...]
write_until_killed() {
    local status=0
    "$SLUICE" run "$MPIRUN" -np 2 --mca odls_base_sigkill_timeout 0 "${@:3}" "$program" write "$1" "$2" || status=$?
    [ $((status % 128)) -eq "$(kill -l KILL)" ] # MPICH's launcher does not add 128
}

write_until_killed at offsets
"$program" check at offsets

write_until_killed shared pointer
"$program" check shared pointer

write_until_killed shared logged --mca sharedfp individual
"$SLUICE" recover logged
"$program" check shared logged
