#!/bin/bash
# `sluice profile --load` opens stored records whole, and computes bandwidth and a timeline of bounded size.
exec python3 "$SLUICE_SOURCE/test/tools/report.py" "$SLUICE"
