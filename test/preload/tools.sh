#!/bin/bash
# A PMPI tool sees each call once and Sluice serves it, whichever library is loaded first.
# Requires the preload front end.
# shellcheck source=../clients/common disable=SC2016
. "$SLUICE_SOURCE/test/clients/common"
"$MPICC" -shared -fPIC "$SLUICE_SOURCE/test/clients/wrapper.c" -o direct.so
"$MPICC" -shared -fPIC -D_GNU_SOURCE "$SLUICE_SOURCE/test/preload/lookup_tool.c" -o lookup.so
sluice_library=${SLUICE_PRELOAD_SUFFIX#:}

# assert_calls EXPECTED_CALLS LIBRARY...
assert_calls() {
    run_with_sluice 2 env LD_PRELOAD="${*:2}" sh -c 'exec "$0" "$1" 30' "$SLUICE_BUILD/contrib/examples/checkpoint"
    diff <(sed -n 's/^wrapped //p' output | xargs) - <<<"$1"
}

all_calls='open set_view write_all get_info close open set_view read_all close'
assert_calls "$all_calls" "$PWD/direct.so" "$sluice_library"
assert_calls "$all_calls" "$sluice_library" "$PWD/direct.so"
assert_calls 'open write_all close open close' "$PWD/lookup.so" "$sluice_library"
assert_calls 'open write_all close open close' "$sluice_library" "$PWD/lookup.so"
