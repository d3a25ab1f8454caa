#!/bin/bash
# `sluice bench` compares the preload front end with the library's own MPI-IO, also from an activated shell.
# Requires the preload front end.
# shellcheck source=../tools/common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
eval "$("$SLUICE" env)"
"$SLUICE" bench . --scale 0.003 --repeats 1 --rows opens,column,pointer --json >results.json
python3 - <<'EOF'
import json
results = json.load(open("results.json"))
assert [each["name"] for each in results["contenders"] if each["components"]] == ["sluice"]
rows = results["runs"][0]["rows"]
assert rows and all(row["results"][name]["status"] == "ok" for row in rows for name in ("sluice", "romio")), rows
EOF
