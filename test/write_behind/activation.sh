#!/bin/bash
# Write-behind is off by default, and on all ranks if one cannot have it. A PMPI tool does not disturb it.
# shellcheck source=common
. "$SLUICE_SOURCE/test/write_behind/common"
library=$SLUICE_BUILD/.libs/libsluice-write-behind.so
job=("$steps" data hint 50 barrier 20 close finalize)

# assert_off PATTERN: both ranks did without, and the only message matches.
assert_off() {
    [ "$(grep -c hint=false output)" -eq 2 ]
    [ "$(grep -c '^sluice: ' output)" -eq $# ]
    [ $# -eq 0 ] || grep -q "^sluice: write-behind is off: .*$1" output
    assert_letters '40 b 60 a'
    rm data
}

"$SLUICE" run "$MPIRUN" -np 2 "${job[@]}" >output 2>&1
assert_off
"$SLUICE" run "$MPIRUN" -np 1 env "LD_PRELOAD=$library$SLUICE_PRELOAD_SUFFIX" "${job[@]}" : -np 1 "${job[@]}" >output 2>&1
assert_off 'rank 1 has not preloaded'
OMPI_MCA_io_ompio_staging_directory=missing "$SLUICE" run --write-behind "$MPIRUN" -np 2 "${job[@]}" >output 2>&1
assert_off 'missing is not a writable directory'

# Activating twice changes nothing, and write-behind stays on.
(
    eval "$("$SLUICE" env --write-behind)"
    diff <(env | sort | grep -v '^_=') <(eval "$("$SLUICE" env)" && env | sort | grep -v '^_=')
)

# Only rank 0 has the tool, and loads it after the library. Both ranks must still make the same reductions.
cat >tool.c <<'EOF'
#include <mpi.h>
#include <stdio.h>
int MPI_Barrier(MPI_Comm comm)
{
    puts("wrapped");
    return PMPI_Barrier(comm);
}
int MPI_Win_free(MPI_Win *window)
{
    return PMPI_Win_free(window);
}
EOF
"$MPICC" -shared -fPIC tool.c -o tool.so
"$SLUICE" run --write-behind "$MPIRUN" -np 1 env "LD_PRELOAD=$library$SLUICE_PRELOAD_SUFFIX:$PWD/tool.so" "${job[@]}" : \
    -np 1 "${job[@]}" >output 2>&1
[ "$(grep -c hint=true output) $(grep -c wrapped output)" = '2 1' ]
assert_letters '40 b 60 a'

# The tool passes on the release of a window and not its creation. The next window must still stop the buffering.
rm data
"$SLUICE" run "$MPIRUN" -np 1 env "LD_PRELOAD=$library$SLUICE_PRELOAD_SUFFIX:$PWD/tool.so" \
    "$steps" data hint window free-window window 5 kill >output 2>&1 || grep -q hint=true output
assert_letters '5 a'
