#!/bin/bash
# Two jobs on one file have separate counters, in private auxiliary files. A rank may lose the race to create one.
# A failed lock is reported.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"

run_appender lockedfile data 50 wait 50 close &
wait_for_job
assert_aux_file_count 1
[ "$(stat -c %a .sluice-*)" = 600 ]
run_appender lockedfile data 10 close
[ "$(stat -c %s data)" -eq $((2 * 50 * 16)) ]
assert_aux_file_count 1
rm waiting
wait $!
[ "$(stat -c %s data)" -eq $((2 * 100 * 16)) ]
assert_aux_file_count 0

assert_appends lockedfile lockedfile +creation-races 10

assert_fails run_appender lockedfile refused no-locks 1 close
grep -q 'fcntl lock failed' output
