#!/bin/bash
# On the simulated cluster, the jobs of these tests and those of `sluice doctor` span both nodes.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
cluster=("$SLUICE_SOURCE/contrib/cluster" 2 2)
"${cluster[@]}" true >out 2>&1 || { echo "cluster cannot run here: $(tail -n 1 out)" && exit 77; }

assert_exit_status 0 "${cluster[@]}" "$MPIRUN" -np 4 hostname
assert_match_count 2 '^host1$'
assert_match_count 2 '^host2$'

unset OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy
# shellcheck disable=SC2016
assert_exit_status 0 "${cluster[@]}" sh -c 'exec "$SLUICE" doctor "$PFS"'
assert_match_count 1 'ok +4 ranks on 2 nodes: host1, host2$'
assert_match_count 1 'ok +take a file lock that excludes the other ranks, on 2 nodes'
assert_match_count 1 'sharedfp +sm +declines'

# A job in which one node does not load Sluice aborts with a message instead of deadlocking in open.
export OMPI_MCA_io_ompio_activation_timeout=3
# shellcheck disable=SC2016
rank_script='[ "$(hostname)" = host1 ] || unset LD_PRELOAD OMPI_MCA_opal_mca_base_component_path; exec "$0" "$PFS/data" 8'
if "${cluster[@]}" timeout 60 "$SLUICE" run "$MPIRUN" -np 4 sh -c "$rank_script" \
    "$SLUICE_BUILD/contrib/examples/checkpoint" >out 2>&1; then exit 1; fi
assert_match_count 1 '^sluice: rank 2 (runs on a node that did not load|has not loaded) Sluice'
