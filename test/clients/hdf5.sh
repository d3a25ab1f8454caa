#!/bin/bash
# A parallel HDF5 program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
find_example table_hdf5 libhdf5-openmpi-dev
assert_same_as_stock '1 2 4' "$program"
