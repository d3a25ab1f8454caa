#!/bin/bash
# A netCDF-4 program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
find_example table_netcdf4 libnetcdf-mpi-dev
assert_same_as_stock 3 "$program"
