#!/bin/bash
# The helper starts even if all slots are in use, uses little CPU time when idle, and exits with the job.
# A missing helper is an error.
# Requires Open MPI.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"
appender=$SLUICE_BUILD/test/sharedfp/appender

env -u OMPI_MCA_rmaps_base_oversubscribe -u PRTE_MCA_rmaps_default_mapping_policy \
    "$SLUICE" run "$MPIRUN" -np 2 --host localhost:2 --mca sharedfp addproc "$appender" data 50 wait 50 close &
wait_for_job
helper_pid=$(pgrep -P "$(cat waiting)" sluice-addproc)
get_cpu_time_ns() {
    cat /proc/"$helper_pid"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'
}
sleep 0.2
start_ns=$(get_cpu_time_ns)
sleep 2
[ $(($(get_cpu_time_ns) - start_ns)) -lt 100000000 ] # a helper that spins takes 20 times that
rm waiting
wait $!
assert_records data 100
[ ! -d /proc/"$helper_pid" ]

# Without mpirun.
OMPI_MCA_sharedfp=addproc "$SLUICE" run "$appender" singleton 10 close
[ "$(wc -l <singleton)" -eq 10 ]

# Without a network BTL, it declines.
(
    export OMPI_MCA_btl=self,vader OMPI_MCA_sharedfp_addproc_priority=99
    assert_appends sm addproc,sm 10
    assert_fails run_appender addproc declined 1 close
    grep -q 'needs a network BTL' output
)

# A build tree without the helper.
mkdir -p components/.libs
cp -a "$SLUICE_BUILD"/components/.libs/{*.so,activation*} components/.libs
cp -a "$SLUICE_BUILD"/.libs .
eval "$("$SLUICE" env | sed "s|$SLUICE_BUILD|$PWD|")"
assert_fails "$MPIRUN" -np 2 --mca sharedfp addproc "$appender" no_helper 1 close
grep -q 'cannot execute its helper' output
"$MPIRUN" -np 2 --mca sharedfp addproc,sm --mca sharedfp_addproc_priority 99 "$appender" fallback 5 close
assert_records fallback 5
