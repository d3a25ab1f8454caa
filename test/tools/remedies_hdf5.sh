#!/bin/bash
# Following the advice for HDF5 cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies libhdf5-openmpi-dev "$(get_library_check hdf5 hdf5_openmpi)" HDF5
