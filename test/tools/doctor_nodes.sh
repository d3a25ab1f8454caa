#!/bin/bash
# `sluice doctor` places its ranks as asked, and finds the faults that only a second node shows.
# Requires the full tier.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
cluster=("$SLUICE_SOURCE/contrib/cluster" 2 4)
"${cluster[@]}" true >out 2>&1 || { echo "cluster cannot run here: $(tail -n 1 out)" && exit 77; }
unset OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy

# Both ranks would fit on the first node. Each node has its own /dev/shm.
assert_exit_status 1 "${cluster[@]}" "$SLUICE" doctor --json -n 2 /dev/shm
assert_json '(report["ranks"], report["hosts"]) == (2, ["host1", "host2"])'
assert_json '[check["text"] for check in report["checks"] if check["remedy"]] == ["failed to open a new file"]'

# shellcheck disable=SC2016
assert_exit_status 0 "${cluster[@]}" sh -c 'exec "$SLUICE" doctor --json --mpirun-args="-host host2" "$PFS"'
assert_json '(report["ranks"], report["hosts"]) == (2, ["host2"])'
