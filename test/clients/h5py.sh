#!/bin/bash
# An h5py program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
# Debian's h5py loads its parallel build only under mpirun, or if this variable is set.
export H5PY_ALWAYS_USE_MPI=1
find_python 'python3-h5py-mpi, with python3-h5py' 'import h5py; assert h5py.get_config().mpi'
assert_same_as_stock 2 "$python" "$EXAMPLES/table_h5py.py"
