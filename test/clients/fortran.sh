#!/bin/bash
# Fortran programs, with the modules mpi and mpi_f08.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
mpifort=${MPICC%mpicc*}mpifort${MPICC##*mpicc}
"$mpifort" --version >/dev/null 2>&1 || skip_test "requires the package gfortran"
for example in table_mpi log_f08; do
    "$mpifort" "$EXAMPLES/$example.f90" -o $example
    assert_same_as_stock 3 ./$example
done
for flag in -UF08 -DF08; do
    "$mpifort" $flag "$SLUICE_SOURCE/test/clients/errhandler.F90" -o errhandler
    run_with_sluice 2 ./errhandler
    "$mpifort" $flag "$SLUICE_SOURCE/test/clients/signal.F90" -o signal
    WRITE_BEHIND=yes run_with_sluice 2 ./signal
done
