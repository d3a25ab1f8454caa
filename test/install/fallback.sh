#!/bin/bash
# Where Sluice cannot be loaded, Open MPI uses its own MPI-IO: in another release series, in a damaged
# installation, and after the prefix is deleted.
# Requires the mca front end.
# shellcheck source=../tools/common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
job=("$MPIRUN" -np 2 "$SLUICE_BUILD/contrib/examples/checkpoint" data 8)

# assert_stock MESSAGE_COUNT COMMAND...
assert_stock() {
    assert_exit_status 0 "${@:2}"
    assert_match_count 1 'not through Sluice'
    assert_match_count 1 ' 0 wrong'
    assert_match_count "$1" '^sluice: .* uses its own MPI-IO'
    [ "$(wc -l <out)" -eq $(($1 + 2)) ] || { cat out && false; }
}

# Mocks another release series by overriding this Open MPI's version string.
cat >version.c <<'C'
#include <mpi.h>
#include <stdio.h>
int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "Open MPI v9.0.0, mock");
    return MPI_SUCCESS;
}
C
"$MPICC" -shared -fPIC -Wl,--no-as-needed version.c -o version.so
other_series=(env LD_PRELOAD="$PWD/version.so" "$SLUICE" run)
assert_stock 1 "${other_series[@]}" "${job[@]}"
OMPI_MCA_io=ompio OMPI_MCA_fcoll=vulcan assert_stock 1 "${other_series[@]}" "${job[@]}"
OMPI_MCA_io=sluice assert_stock 1 "${other_series[@]}" "${job[@]}"

mkdir bin
printf '#!/bin/sh\necho "mpirun (Open MPI) 9.0.0"\n' >bin/mpirun
printf '#!/bin/sh\nLD_PRELOAD="%s" exec "%s" "$@"\n' "$PWD/version.so" "$OMPI_INFO" >bin/ompi_info
chmod +x bin/*
PATH=$PWD/bin:$PATH assert_exit_status 1 "$SLUICE" doctor
assert_match_count 1 'PROBLEM.*Open MPI 9.0.0.*uses its own MPI-IO'

mkdir prefix
cp -a "$SLUICE_BUILD"/components/.libs/{*.so,activation} prefix
sed "s|^sluice_components=.*|sluice_components=$PWD/prefix|" "$SLUICE" >sluice
chmod +x sluice
assert_exit_status 0 "$PWD/sluice" enable
: >prefix/mca_io_sluice.so
assert_stock 1 "${job[@]}"
rm -r prefix
assert_stock 0 "${job[@]}"
OMPI_MCA_io=ompio assert_stock 0 "${job[@]}"
assert_exit_status 1 "$SLUICE" doctor
assert_match_count 1 "PROBLEM.*$PWD/prefix/activation, which does not exist"
