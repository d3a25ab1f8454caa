#!/bin/bash
# `sluice run` prints one warning for a command that uses MPICH, and still runs it. MPICH is mocked.
# Requires the mca front end.
# shellcheck source=../tools/common.bash disable=SC2016
. "$SLUICE_SOURCE/test/tools/common.bash"
mkdir bin lib
echo 'const char *get_marker(void) { return "MPIR_CVAR_"; }' | cc -shared -fPIC -x c - -o lib/libmpi_vendor.so
echo 'const char *get_marker(void); int main(void) { return !get_marker(); }' |
    cc -x c - -Llib -lmpi_vendor -Wl,-rpath,"$PWD/lib" -o app
echo 'const char marker[] = "HYDRA_BOOTSTRAP"; int main(void) { return 0; }' | cc -x c - -o bin/mpiexec
printf '#!/bin/sh\nexec "$MPI_PREFIX"/bin/mpiexec "$@"\n' >wrapper
printf '#!/bin/sh\n./wrapper -n 2 true\n' >nested
printf '#!/bin/sh\nmpiexec -n 2 true\n' >by-path
printf '#!/bin/sh\n# Not ./app\ntrue\n' >comment
echo 'import subprocess; subprocess.run(["./app"], check=True)' >script.py
printf '#!/bin/sh\nprefix=%s\n"$prefix/bin/mpiexec" true\n' "$PWD" >by-prefix
printf '#!/usr/bin/env python3\n' >by-interpreter
printf '#!/bin/sh\n' >bin/python3
chmod +x wrapper nested by-* comment bin/python3

# assert_warnings COUNT COMMAND...
assert_warnings() {
    assert_exit_status 0 "$SLUICE" run "${@:2}"
    assert_match_count "$1" '^sluice: .*MPICH'
    assert_match_count "$1" .
}

assert_warnings 1 ./app
assert_warnings 1 bin/mpiexec -n 2 true
MPI_PREFIX=$PWD assert_warnings 1 env NAME=value ./wrapper -n 2 true
MPI_PREFIX=$PWD assert_warnings 1 ./nested
assert_warnings 1 sh -c 'cd . && ./app'
assert_warnings 1 python3 script.py
PATH=$PWD/bin:$PATH assert_warnings 1 ./by-path
PATH=$PWD/bin:$PATH assert_warnings 1 ./by-interpreter
assert_warnings 1 ./by-prefix
assert_warnings 0 ./comment
assert_warnings 0 "$MPIRUN" -np 1 true

PATH=$PWD/bin:$PATH assert_exit_status 0 "$SLUICE" env
assert_match_count 1 '^sluice: .*MPICH'
