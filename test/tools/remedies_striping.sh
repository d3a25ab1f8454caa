#!/bin/bash
# Following the advice on striping cuts the requests, on two simulated nodes and the mock of Lustre.
# Requires the full tier.
# shellcheck source=remedies/common
. "$SLUICE_SOURCE/test/tools/remedies/common"
"$SLUICE_SOURCE/contrib/cluster" 2 1 true >out 2>&1 || skip_test "cluster cannot run here: $(tail -n 1 out)"
check_remedies python3-mpi4py pass stripe-count stripe-size
