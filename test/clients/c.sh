#!/bin/bash
# A C program writes the same file as under stock ompio.
# shellcheck source=common
. "$SLUICE_SOURCE/test/clients/common"
# shellcheck disable=SC2016
assert_same_as_stock '1 2 4' sh -c 'exec "$0" "$1" 30' "$SLUICE_BUILD/contrib/examples/checkpoint"
