#!/bin/bash
# The benchmarks of the installed applications verify their data, with and without write-behind, and detect a wrong byte.
# Requires Open MPI.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
"$SLUICE" bench --list --rows applications >list
grep -E '^(h5py|netcdf4|petsc|lammps)-' list || skip_test "requires one of h5py, netCDF-4, PETSc and LAMMPS"

# An application that cannot be imported is skipped, with the packages that it needs.
mkdir modules
echo 'raise ImportError' >modules/lammps.py
PYTHONPATH=$PWD/modules "$SLUICE" bench --list --rows lammps | grep 'lammps  *skipped: .*package'

# assert_statuses EXPECTED ARG...: each result is "PHASE:STATUS", and EXPECTED lists the distinct ones.
assert_statuses() {
    "$SLUICE" bench --scale 0.01 --repeats 1 --json "${@:2}" >results
    python3 - "$1" <<'EOF'
import json, sys
rows = json.load(open("results"))["runs"][0]["rows"]
actual = {f"{row['phase']}:{result['status']}" for row in rows for result in row["results"].values()}
assert actual == set(sys.argv[1].split()), rows
EOF
}

directory="data \$x %"
mkdir "$directory"
assert_statuses 'write:ok read:ok' "$directory" --rows applications --ranks 3 --only sluice --write-behind

# A PMPI wrapper that changes the end of each large write, or of each large read.
cat >faulty.c <<'EOF'
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
static void corrupt(const char *phase, const void *data, int count, MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    if (count * size > 16384 && strcmp(getenv("PHASE"), phase) == 0)
        ((char *)data)[count * size - 8] ^= 1;
}
#define DEFINE(suffix, parameters, arguments)                                                \
    int MPI_File_write##suffix parameters(const)                                             \
    {                                                                                        \
        corrupt("write", data, count, type);                                                 \
        int code = PMPI_File_write##suffix arguments;                                        \
        corrupt("write", data, count, type);                                                 \
        return code;                                                                         \
    }                                                                                        \
    int MPI_File_read##suffix parameters()                                                   \
    {                                                                                        \
        int code = PMPI_File_read##suffix arguments;                                         \
        corrupt("read", data, count, type);                                                  \
        return code;                                                                         \
    }
#define DATA(qualifier) qualifier void *data, int count, MPI_Datatype type, MPI_Status *status
#define AT_OFFSET(qualifier) (MPI_File file, MPI_Offset offset, DATA(qualifier))
#define AT_POINTER(qualifier) (MPI_File file, DATA(qualifier))
DEFINE(_at, AT_OFFSET, (file, offset, data, count, type, status))
DEFINE(_at_all, AT_OFFSET, (file, offset, data, count, type, status))
DEFINE(_all, AT_POINTER, (file, data, count, type, status))
EOF
"$MPICC" -shared -fPIC -o faulty.so faulty.c
# The other benchmarks make only small calls, or crash on a changed index.
options=(--rows 'applications,^*-columns,^petsc-matrix' --only ompio)
preload="-x 'LD_PRELOAD=$PWD/faulty.so'"
assert_statuses 'write:wrong read:wrong' "${options[@]}" --mpirun-args "$preload -x PHASE=write"
assert_statuses 'write:ok read:wrong' "${options[@]}" --mpirun-args "$preload -x PHASE=read"
