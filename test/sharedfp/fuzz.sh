#!/bin/sh
# Recovery handles corrupt and malformed logs without a crash.
exec "$SLUICE_BUILD/test/sharedfp/fuzzer" 1 1000
