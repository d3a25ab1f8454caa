#!/bin/bash
# Following the advice on repeated calls, locks and the collective buffer cuts the requests.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
check_remedies python3-mpi4py pass calls locks buffer
