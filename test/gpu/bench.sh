#!/bin/bash
# `sluice bench` runs and verifies its GPU benchmarks if it finds a driver, here the test double.
set -eu
export LD_LIBRARY_PATH=$SLUICE_BUILD/test/gpu/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
"$SLUICE" bench . --rows gpu --only sluice --ranks 2 --scale 0.003 --repeats 1 --json >results
[ "$(grep -c '"status": "ok"' results)" -eq 10 ] || { cat results && false; }
