#!/bin/bash
# The logs of individual keep each rank's order despite clock skew, and need no locks.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"

run_appender individual skewed skew-clock 200 sync no-locks 200 close
assert_records skewed 400
assert_aux_file_count 0

run_appender individual running 100 wait 100 close &
wait_for_job
[ "$(stat -c %a .sluice-* | uniq)" = 600 ]
for option in -- --force; do
    assert_fails "$SLUICE" recover $option running
    grep -q 'still running' output
done
[ ! -s running ]
rm waiting
wait $!
assert_records running 200
