#!/bin/bash
# .ci/check-layers accepts a clean mock tree, and names each kind of cycle and forbidden edge.
set -eu
checker=$SLUICE_SOURCE/.ci/check-layers
[ -f "$checker" ] || { echo "the release tarball has no .ci/check-layers" && exit 77; }
unset MAKEFLAGS

# add_source TARGET PATH CODE: compiles PATH, and lists its object in the Makefile as Automake and Libtool do.
add_source() {
    local directory=${2%/*} object suffix=o libs=.
    object=$1-$(basename "$2" .c)
    [[ $1 != *_la ]] || suffix=lo libs=.libs
    mkdir -p "source/$directory" "build/$directory/$libs"
    printf '%b\n' "$3" >"source/$2"
    cc -O0 -Isource -c "source/$2" -o "build/$directory/$libs/$object.o"
    echo "$1_OBJECTS += $directory/$object.$suffix" >>build/Makefile
}

# assert_errors PATTERN...: the output is one line for each PATTERN. Restores the clean tree.
assert_errors() {
    local status=0 pattern
    "$checker" --source source build >output 2>&1 || status=$?
    cat output
    [[ $status -eq $(($# > 0)) && $(wc -l <output) -eq $# ]] || { echo "status $status; expected $# errors" && exit 1; }
    for pattern; do
        grep -Eq "$pattern" output || { echo "no line matches: $pattern" && exit 1; }
    done
    rm -r source build
    cp -r clean/{source,build} .
}

mkdir -p source/{opal,mca} clean
echo 'int low(void);' >source/opal/low.h
echo '#include "opal/low.h"' >source/mca/query.h
add_source libcore_la opal/low.c '#include "low.h"\nint getpid(void); int low(void) { return getpid(); }'
add_source libcore_la ompi/api/high.c '#include "mca/query.h"\nint high(void) { return low(); }'
cp -r source build clean
assert_errors

# These are not edges: a symbol that two plug-ins define, a program's definition of a libc symbol, a stale object.
for framework in fbtl fcoll; do
    add_source ${framework}_la mca/$framework/x/table.c 'int sluice_table;'
    add_source ${framework}_la mca/$framework/x/x.c 'extern int sluice_table; int *pointer = &sluice_table;'
done
add_source tool tools/main.c 'int getpid(void) { return 1; }'
add_source libcore_la opal/deleted.c 'int high(void); int deleted(void) { return high(); }'
rm source/opal/deleted.c
cp build/opal/.libs/{libcore_la-deleted,libold_la-low}.o
assert_errors

echo '#include "opal/other.h"' >>source/opal/low.c
echo '#include "low.h"' >source/opal/other.h
assert_errors 'include cycle: opal/(low -> opal/other -> opal/low|other -> opal/low -> opal/other) '

add_source libcore_la opal/a.c 'int b(void); int a(void) { return b(); }'
add_source libcore_la opal/b.c 'int c(void); int b(void) { return c(); }'
add_source libcore_la opal/c.c 'int a(void); int c(void) { return a(); }'
assert_errors 'symbol cycle: .*opal/a -> opal/b'

add_source libcore_la opal/a.c 'extern int b; int a(void) { return b; }'
add_source libcore_la opal/b.c 'int a(void); int b; int (*callback)(void) = a;'
assert_errors 'symbol cycle: .*opal/a -> opal/b'

add_source libcore_la opal/up.c '#include "mca/query.h"\nint high(void); int up(void) { return high(); }'
assert_errors 'include edge to a higher layer: opal/up -> mca/query ' \
    'symbol edge to a higher layer: opal/up -> ompi/api/high \(high\)'

add_source libcore_la ompi/comm/a.c 'int a;'
add_source libcore_la ompi/types/b.c 'extern int a; int *b = &a;'
assert_errors 'symbol edge within a layer: ompi/types/b -> ompi/comm/a '

mkdir source/mca/unknown
touch source/ompi/stray.h source/mca/unknown/stray.c
assert_errors 'file in no layer: ompi/stray.h' 'file in no layer: mca/unknown/stray.c'

rm build/opal/.libs/libcore_la-low.o
assert_errors '^nm: ' 'nm failed: run make'
