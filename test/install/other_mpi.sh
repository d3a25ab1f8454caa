#!/bin/bash
# Real MPI installations keep working under each activation method. SLUICE_TEST_OTHER_MPI is a
# colon-separated list of their prefixes.
# Requires the mca front end.
[ -n "${SLUICE_TEST_OTHER_MPI:-}" ] || { echo "SLUICE_TEST_OTHER_MPI names no other MPI installation" && exit 77; }
# shellcheck source=../tools/common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
export OMPI_CC=gcc MPICH_CC=gcc OMPI_MCA_btl=self,vader
series=$("$SLUICE" --version | sed -E 's/.* ([0-9]+\.[0-9]+)\..*/\1/')

# assert_job EXPECTED COMMAND...: the example succeeds, and its first line matches EXPECTED.
assert_job() {
    assert_exit_status 0 "${@:2}" ./app data 8
    assert_match_count 1 "^$1"
    assert_match_count 1 ' 0 wrong'
    [ "$(grep -cvE '^(Sluice |not through|  |.* 0 wrong)' out)" -le 1 ] || { cat out && false; }
}

check_installation() {
    local stock='not through Sluice' expected doctor_status=1 romio
    expected=$stock
    if [[ $(mpiexec --version) == *"Open"*") $series."* ]]; then expected='Sluice ' doctor_status=0; fi
    mpicc "$SLUICE_SOURCE/contrib/examples/checkpoint.c" -Wl,-rpath,"$1/lib" -o app

    assert_job "$expected" "$SLUICE" run mpiexec -n 2
    assert_match_count "$doctor_status" '^sluice: '
    assert_job "$expected" "$SLUICE" run
    assert_match_count "$doctor_status" '^sluice: '
    # shellcheck disable=SC2016
    assert_job "$expected" bash -c 'eval "$("$SLUICE" env)" && exec mpiexec -n 2 "$@"' bash
    assert_exit_status 0 "$SLUICE" enable --no-check
    assert_job "$expected" mpiexec -n 2
    assert_job "$expected" env
    assert_exit_status "$doctor_status" "$SLUICE" doctor
    if [ -x "$1/bin/ompi_info" ]; then
        assert_exit_status 0 ompi_info --all --parsable
        romio=$(sed -n 's/^mca:io:\(romio[0-9]*\):.*/\1/p' out | sort -u)
        assert_job "$expected" mpiexec -n 2 --mca io ompio --mca fcoll vulcan
        assert_job "$stock" mpiexec -n 2 --mca io ^sluice
        [ -z "$romio" ] || assert_job "$stock" mpiexec -n 2 --mca io "$romio"
    fi
    assert_exit_status 0 "$SLUICE" disable --no-check
}

IFS=: read -ra prefixes <<<"$SLUICE_TEST_OTHER_MPI"
for prefix in "${prefixes[@]}"; do
    echo "checking $prefix"
    PATH=$prefix/bin:$PATH check_installation "$prefix"
done
