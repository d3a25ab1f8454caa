#!/bin/bash
# An mpi4py program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
find_python python3-mpi4py 'import numpy'
assert_same_as_stock '1 2 4' "$python" "$EXAMPLES/table_mpi4py.py"
