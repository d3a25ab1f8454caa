#!/bin/bash
# On two nodes, no shared pointer call waits for rank 0, and node-local locks never cause wrong offsets.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"

if [ -z "${CLUSTER_DIR:-}" ]; then
    "$SLUICE_SOURCE/contrib/cluster" 2 1 true >output 2>&1 ||
        { set +x && echo "cluster cannot run here: $(tail -n 1 output)" && exit 77; }
    exec "$SLUICE_SOURCE/contrib/cluster" 2 1 "$0"
fi
cd "$PFS"

# Like that of a container bridge, this address exists on both nodes.
for node in host1 host2; do
    "$CLUSTER_DIR/rsh" $node 'ip link add bridge0 up type bridge && ip addr add 10.78.0.1/24 dev bridge0'
done
export OMPI_MCA_oob_tcp_if_include=eth0 PRTE_MCA_oob_tcp_if_include=eth0 PRTE_MCA_prte_if_include=eth0

assert_appends messages '' compute
assert_appends messages '' +read-only-directory compute
assert_appends lockedfile '' +no-udp compute
assert_appends messages '' +no-udp +read-only-directory send
assert_appends messages '' +no-udp +local-locks send
assert_fails run_appender lockedfile refused +local-locks 1 close
grep -q 'global locks' output

# A descriptor that is not writable cannot test the locks, so a temporary file does.
[ "$(run_appender '' data +no-udp +read-only print-component close)" = lockedfile ]
[ "$(run_appender '' data +no-udp +read-only +local-locks print-component close)" = messages ]
assert_aux_file_count 0

# MPI_Finalize cannot determine which rank is last, so it leaves the logs for recovery.
run_appender individual logged +local-locks 100
assert_aux_file_count 2
"$SLUICE" recover logged
assert_records logged 100

[ "$SLUICE_HOST_NAME" = "Open MPI" ] || exit 0

# Under pml cm, a blocking send runs no progress callback.
export OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_include=tcp FI_TCP_IFACE=eth0
"$MPIRUN" -np 2 "$SLUICE_BUILD/test/sharedfp/appender" /dev/null close ||
    { set +x && echo "pml cm with mtl ofi cannot run here" && exit 77; }
assert_appends messages '' send
