#!/bin/bash
# A job in which only some ranks have the preloaded library aborts with a message, instead of deadlocking in open.
# Requires the preload front end.
# shellcheck source=../tools/common.bash disable=SC2016
. "$SLUICE_SOURCE/test/tools/common.bash"
export OMPI_MCA_io_ompio_activation_timeout=2

for missing_rank in 0 1; do
    if timeout 60 "$SLUICE" run "$MPIRUN" -np 2 sh -c '[ "${PMIX_RANK:-$PMI_RANK}" != "$1" ] || unset LD_PRELOAD
        exec "$0" data 8' "$SLUICE_BUILD/contrib/examples/checkpoint" $missing_rank >out 2>&1; then exit 1; fi
    assert_match_count 1 "^sluice: rank $missing_rank has not loaded Sluice within 2 s"
done
