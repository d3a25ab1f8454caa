#!/bin/bash
# Activation and component selection.
set -eux
example=$SLUICE_BUILD/contrib/examples/checkpoint

# assert_selected PATTERN [MPIRUN OPTION...]: PATTERN matches a line of the example's component list.
assert_selected() {
    "$SLUICE" run "$MPIRUN" -np 2 "${@:2}" "$example" data 8 >output 2>&1 || { cat output && false; }
    grep -Eq "^ *$1\$" output || { cat output && false; }
}
sluice_output='Sluice [0-9.]+'
stock_output='not through Sluice'

assert_selected "$sluice_output" --mca io ompio
assert_selected "$sluice_output" --mca io sluice
assert_selected "$sluice_output" --mca io ^ompio
assert_selected "$sluice_output" --mca hook ^sluice
assert_selected "$stock_output" --mca io ^sluice
assert_selected "$stock_output" --mca io ^sluice --mca fcoll vulcan
romio=$("${OMPI_INFO:-true}" --parsable | sed -n 's/^mca:io:\(romio[0-9]*\):.*/\1/p' | head -n 1)
[ -z "$romio" ] || assert_selected "$stock_output" --mca io "$romio"

# A singleton in an activated shell, then a job without activation.
(eval "$("$SLUICE" env)" && "$example" data 8) | grep -Eq "$sluice_output"
"$MPIRUN" -np 1 "$example" data 8 | grep -q "$stock_output"

assert_selected 'sharedfp +sm'
assert_selected 'sharedfp +sm' --mca sharedfp lockedfile,sm
assert_selected 'fbtl +posix' --mca fbtl ^mmap,uring
assert_selected 'sharedfp +lockedfile' --mca sharedfp_lockedfile_priority 99
OMPI_MCA_fbtl=posix assert_selected 'fbtl +posix'
if [ -n "$OMPI_INFO" ]; then
    mkdir .openmpi
    printf '%s\n' 'fcoll = two_phase' '# fcoll = dynamic' 'fcoll = vulcan ' '--mca fbtl posix' >.openmpi/mca-params.conf
    HOME=$PWD assert_selected 'fcoll +vulcan'
    HOME=$PWD assert_selected 'fbtl +posix'
    HOME=$PWD assert_selected 'fcoll +individual' --mca fcoll individual
fi

assert_selected 'fbtl +posix' --mca fbtl_posix_priority 99 --mca fbtl_base_verbose 100
grep -i sluice output | grep -q mmap

# A component for another file system, and one that does not exist.
assert_selected 'fs +lustre' --mca fs lustre
if "$SLUICE" run "$MPIRUN" -np 2 --mca fs imaginary "$example" data 8 >output 2>&1; then exit 1; fi
grep -q imaginary output

# An open that fails on an empty component list creates no file.
if "$SLUICE" run "$MPIRUN" -np 2 --mca fbtl imaginary "$example" uncreated 8 >output 2>&1; then exit 1; fi
[ ! -e uncreated ]
