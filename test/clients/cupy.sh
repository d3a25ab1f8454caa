#!/bin/bash
# An mpi4py program writes the same file from CuPy arrays as from NumPy arrays.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
find_python 'cupy, and a GPU' 'import cupy; cupy.zeros(1)'
for rank_count in 1 3; do
    run_with_sluice $rank_count "$python" "$EXAMPLES/table_mpi4py.py"
    mv data expected
    run_with_sluice $rank_count "$python" "$EXAMPLES/table_cupy.py"
    cmp expected data
done
