#!/bin/bash
# `sluice info` lists every built component, and the parameters with their current values.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"

assert_exit_status 0 "$SLUICE" info
for path in "$SLUICE_BUILD"/components/.libs/mca_{fs,fbtl,fcoll,sharedfp,gpu}_*.so; do
    IFS=_ read -r _ framework name <<<"$(basename "$path" .so)"
    assert_match_count 1 "^  $framework .* $name [0-9]+"
done
assert_match_count 1 '^  io_ompio_worker_min_size = "-1" \(size\)$'

OMPI_MCA_fbtl_posix_priority=77 assert_exit_status 0 "$SLUICE" info posix_priority
assert_match_count 1 ' = '
assert_match_count 1 '^  fbtl_posix_priority = "77" \(number, default "[0-9]+"\)$'
assert_exit_status 2 "$SLUICE" info no_such_parameter
