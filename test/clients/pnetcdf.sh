#!/bin/bash
# A PnetCDF program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
find_example table_pnetcdf libpnetcdf-dev
assert_same_as_stock 3 "$program"
