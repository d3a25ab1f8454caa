#!/bin/bash
# Following the advice for netcdf4-python cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies 'netcdf4 of conda-forge, with MPI' 'import netCDF4; assert netCDF4.__has_parallel4_support__' \
    netcdf4-python
