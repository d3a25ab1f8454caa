#!/bin/bash
# test/run counts omitted tests, and fails on patterns that match nothing and on tests that it cannot execute.
# It runs on a mock source tree and build tree, without MPI.
set -eu
runner=$SLUICE_SOURCE/test/run
mkdir -p source/test/{unit,scripts} build/test/unit

# write_script PATH BODY
write_script() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# write_rows ROW...
write_rows() {
    printf '%s\n' '# name tier filesystem ranks tests settings' 'np1 quick disk 1 mpi/*' "$@" >source/test/configurations
}

# assert_run STATUS PATTERN [ARGUMENT...]: test/run exits with STATUS, and a line of its output matches PATTERN.
assert_run() {
    local status=0
    env -C build "$runner" "${@:3}" >output 2>&1 || status=$?
    [ "$status" -eq "$1" ] || { cat output && echo "test/run ${*:3}: exit status $status; expected $1" && exit 1; }
    assert_output "$2"
}

assert_output() {
    grep -Eq "$1" output || { cat output && echo "no line matches: $1" && exit 1; }
}

# shellcheck disable=SC2016
{
    write_script sluice 'exec "${@:2}"'
    write_script mpirun 'exec "${@:3}"'
    write_script build/test/suite '[ "$1" != --list ] || exec printf "%s\n" mpi/a/{basic,pair,ring} mpi/b/threads
        for name in "${@:5}"; do
            case $name in
            */basic) echo pass 0.01 s ;;
            */threads) echo omit MPI_THREAD_MULTIPLE ;;
            *) echo omit at least 2 ranks ;;
            esac >"$2/${name//\//.}.result"
        done'
}
printf 'export %s=%q\n' SLUICE "$PWD/sluice" MPIRUN "$PWD/mpirun" SLUICE_BUILD "$PWD/build" \
    SLUICE_SOURCE "$PWD/source" SLUICE_HAVE_CMOCKA yes SLUICE_FRONT_END mca SLUICE_HOST_NAME Mock >build/test/environment
touch source/test/unit/present.c
write_script build/test/unit/present true
write_script build/test/unit/stale false
write_script source/test/scripts/example.sh true

# Omitted tests are counted by row and requirement. The stale binary, which would fail, does not run.
write_rows
assert_run 0 '^3 passed, 0 failed, 0 skipped, 3 omitted$'
assert_output '^omit np1: 2 requiring at least 2 ranks$'
assert_output '^omit np1: 1 requiring MPI_THREAD_MULTIPLE$'
assert_run 1 'every selected test was omitted' mpi/a/pair

write_rows 'unbuilt quick disk 1 mpi/a/* fbtl=absent'
assert_run 0 '^3 passed, 0 failed, 1 skipped, 6 omitted$'
assert_output '^skip unbuilt: fbtl absent is not built$'
assert_output '^omit unbuilt: 3 requiring '

# An invalid row is an error even if it is not selected.
write_rows 'vm slow disk 1 mpi/a/*,mpi/renamed/*'
assert_run 2 "row vm: pattern 'mpi/renamed/\*' matches no test" -c plain unit/present
write_rows 'vm slow disk 1 mpi/@(a|renamed|b)/*'
assert_run 2 "row vm: pattern 'mpi/renamed/\*' matches no test"
write_rows 'typo quik dsk 1 mpi/*' 'short quick disk 1'
assert_run 2 "row typo: unknown tier 'quik'"
assert_output "row typo: unknown file system 'dsk'"
assert_output 'row short: 4 columns'

write_rows 'vm slow disk 1 mpi/@(a|b)/*'
assert_run 0 '^3 passed' -c '@(plain|vm)'
assert_run 2 "pattern 'absent' matches no row" -c absent
assert_run 2 "pattern 'absent' matches no row" -c '@(plain|absent)'
assert_run 2 "pattern 'absent/\*' matches no test" 'mpi/*' 'absent/*'
assert_run 2 "pattern 'unit/\*' matches no test of the selected rows" -c np1 'mpi/*' 'unit/*'
assert_run 2 "pattern 'unit/stale' matches no test" unit/stale

chmod -x source/test/scripts/example.sh
assert_run 1 '^FAIL scripts/example ' -c plain
assert_output 'example.sh is not executable'

touch source/test/unit/unbuilt.c
assert_run 1 '^FAIL unit/unbuilt ' 'unit/*'
assert_output 'unbuilt is not built'
echo 'export SLUICE_HAVE_CMOCKA=no' >>build/test/environment
assert_run 0 '^0 passed, 0 failed, 1 skipped, 2 omitted$' 'unit/*'
assert_output '^omit plain: 2 requiring cmocka$'
