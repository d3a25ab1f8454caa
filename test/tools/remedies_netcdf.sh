#!/bin/bash
# Following the advice for netCDF-4 cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies libnetcdf-mpi-dev "$(get_library_check netcdf netcdf_mpi)" netCDF-4 netCDF-4-write-behind
