#!/bin/bash
# The buffer is flushed by MPI_Finalize, MPI_Abort, exit() and the delay, and not by a child's exit().
# shellcheck source=common
. "$SLUICE_SOURCE/test/write_behind/common"

run_steps 2 50 finalize
assert_letters '100 a'
run_steps 1 50 abort || assert_letters '50 a'
run_steps 1 50 write-at-exit || true # the launcher may report the missing MPI_Finalize
assert_letters '1 b 49 a'
OMPI_MCA_io_ompio_write_behind_max_delay=1 run_steps 1 50 wait-for-data kill || assert_letters '50 a'
run_steps 1 50 fork kill || [ ! -s data ]
