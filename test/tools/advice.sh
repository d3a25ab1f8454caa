#!/bin/bash
# Each advice rule of `sluice profile` triggers when its condition holds, and only then.
exec python3 "$SLUICE_SOURCE/test/tools/advice.py" "$SLUICE"
