#!/bin/bash
# A PMPI tool intercepts each of the program's calls once, and none of Sluice's internal calls.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
"$MPICC" -shared -fPIC "$SLUICE_SOURCE/test/clients/wrapper.c" -o wrapper.so
for io in sluice ompio; do
    # shellcheck disable=SC2016
    run_with_sluice 2 --mca io $io --mca fcoll two_phase env LD_PRELOAD="$PWD/wrapper.so$SLUICE_PRELOAD_SUFFIX" \
        ROMIO_HINTS="$SLUICE_SOURCE/test/support/exchange.hints" \
        sh -c 'exec "$0" "$1" 30' "$SLUICE_BUILD/contrib/examples/checkpoint"
    diff <(sed -n 's/^wrapped //p' output | xargs) - <<<'open set_view write_all get_info close open set_view read_all close'
done

# The same is true of every other call, provided that Sluice references no MPI_ function.
if nm -Du "$SLUICE_BUILD"/.libs/libsluice.so "$SLUICE_BUILD"/components/.libs/*.so | grep ' MPI_'; then exit 1; fi
