#!/bin/bash
# Following the advice for h5py cuts the requests.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies 'python3-h5py-mpi, with python3-h5py' 'import h5py; assert h5py.get_config().mpi' h5py
