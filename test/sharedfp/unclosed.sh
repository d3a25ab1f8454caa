#!/bin/bash
# A program that never closes its file loses no write and leaves no auxiliary file, even if rank 0 exits first.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"

for component in sm messages lockedfile addproc individual; do
    run_appender $component $component view delay 100
    assert_records $component 100
    assert_aux_file_count 0
done

# Without the barrier in MPI_Finalize, as between connected jobs, rank 0 reaches exit() before rank 1 writes.
for component in sm messages lockedfile; do
    rm $component
    OMPI_MCA_async_mpi_finalize=1 run_appender $component $component delay delay delay delay delay 100
    assert_records $component 100
    assert_aux_file_count 0
done
