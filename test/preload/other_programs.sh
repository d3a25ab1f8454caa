#!/bin/bash
# The preloaded library does no harm to a program without MPI, with a serial stub of MPI, or with another MPI.
# Requires the preload front end.
# shellcheck source=../tools/common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"

assert_exit_status 0 "$SLUICE" run cat /proc/self/maps
assert_match_count 0 'libmpi|libsluice-pmpi|^sluice: '
grep -q libsluice-preload out

echo 'int main() {}' | cc -fsanitize=address -x c - -o sanitized
ASAN_OPTIONS=detect_leaks=0 assert_exit_status 0 "$SLUICE" run ./sanitized

# Repeated activation changes nothing, and keeps the user's libraries in front.
first=$(LD_PRELOAD=libm.so.6 "$SLUICE" run "$SLUICE" env)
[ "$first" = "$(LD_PRELOAD=libm.so.6 "$SLUICE" env)" ]
[[ $first == *"'libm.so.6$SLUICE_PRELOAD_SUFFIX'"* ]]

# The mock's handles have 64 bits, and its result shows that they arrived intact.
cat >mock.c <<'EOF'
#include <string.h>
int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_File_set_view(long a, long b, long c, long d, long e, long f) { return (a + b + c + d + e + f) >> 40; }
#ifdef HAS_VERSION
int PMPI_Get_library_version(char *text, int *length) { strcpy(text, "Mock MPI 1.0, patched"); return 0; }
#endif
EOF
cat >main.c <<'EOF'
int MPI_Init(int *, char ***), MPI_File_set_view(long, long, long, long, long, long);
int main() { return MPI_Init(0, 0) + MPI_File_set_view(1L << 40, 2L << 40, 3L << 40, 4L << 40, 5L << 40, 6L << 40); }
EOF
cc -shared -fPIC mock.c -o libmock.so
cc main.c "$PWD/libmock.so" -o program
assert_exit_status 21 "$SLUICE" run ./program
assert_match_count 0 .

cc -shared -fPIC -DHAS_VERSION mock.c -o libmock.so
assert_exit_status 21 "$SLUICE" run ./program
assert_match_count 1 '^sluice: Mock MPI 1.0 uses its own MPI-IO: Sluice was built for '

# An interpreter loads its MPI library with RTLD_LOCAL.
cc -shared -fPIC -Dmain=run_calls main.c "$PWD/libmock.so" -o module.so
assert_exit_status 21 "$SLUICE" run python3 -c 'import ctypes; exit(ctypes.CDLL("./module.so").run_calls())'

# The dynamic linker would give this engine to a component of the mca front end that needs the same soname.
objdump -p "$SLUICE_BUILD/.libs/libsluice.so" | grep -q 'SONAME *libsluice-pmpi\.so\.0$'
