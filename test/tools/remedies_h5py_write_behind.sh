#!/bin/bash
# Write-behind cuts the requests of h5py, as the advice says.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies 'python3-h5py-mpi, with python3-h5py' 'import h5py; assert h5py.get_config().mpi' \
    h5py-write-behind
