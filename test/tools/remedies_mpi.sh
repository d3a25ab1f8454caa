#!/bin/bash
# Following the advice for programs that call MPI-IO themselves cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies python3-mpi4py pass MPI-IO write-behind
