#!/bin/bash
# Following the advice for PnetCDF cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies libpnetcdf-dev "$(get_library_check pnetcdf pnetcdf)" PnetCDF
