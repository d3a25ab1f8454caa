#!/bin/bash
# `sluice profile` counts exactly, in bounded space, and escapes file names. Nothing is asserted about time.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
program=$SLUICE_BUILD/test/tools/profiled
name=$'<b>&"\\\e[1m\xff\xc3\xa9\n'

# assert_profile DIRECTORY EXPRESSION: evaluates it on profile.json. `file` is the file with the most calls.
assert_profile() {
    python3 - "$@" <<'PYTHON'
import json, sys
run = json.load(open(sys.argv[1] + "/profile.json"))
file = max(run["files"], key=lambda file: sum(kind["calls"] for kind in file["kinds"].values()))
counts = {name: (kind["calls"], kind["bytes"]) for name, kind in file["kinds"].items()}
sys.exit(0 if eval(sys.argv[2]) else f"{file}\nassertion failed: {sys.argv[2]}")
PYTHON
}

assert_exit_status 0 "$SLUICE" profile --help
assert_exit_status 2 "$SLUICE" profile
assert_exit_status 2 "$SLUICE" profile true
assert_exit_status 7 "$SLUICE" profile sh -c 'exit 7'
assert_exit_status 2 "$SLUICE" profile --load nowhere

mkdir 'a b'
echo user-data >'a b/train.record'
assert_exit_status 0 "$SLUICE" profile -o 'a b' "$MPIRUN" -np 2 "$program" mix 20000 "$name"
assert_match_count 0 $'\e'
assert_match_count 1 '/never closed$'
assert_profile 'a b' 'run["format"] == 1 and len(run["files"]) == 2 and run["unfinished_processes"] == 0'
assert_profile 'a b' 'bytes.fromhex(file["path_hex"]).endswith(b"\xff\xc3\xa9\n") and "\\xff\xe9" in file["path"]'
assert_profile 'a b' 'counts["read"] == (40002, 4000000) and counts["write_all"] == (42, 2**23 + 400)'
assert_profile 'a b' 'counts["open"] == counts["close"] == (42, 0) and len(file["slowest_ranks"]) == 2'
assert_profile 'a b' '[row["from_bytes"] for row in file["sizes"]] == [4, 64, 2**22]'
assert_profile 'a b' 'file["route"]["collective"] == {"exchange": 2**23, "direct": 400}'
assert_profile 'a b' 'file["route"]["nonblocking"] == {"inline": 16, "worker": 2**23}'
assert_profile 'a b' '(file["read"]["calls"], file["read"]["bytes"], file["write"]["calls"]) == (40002, 4000000, 46)'
assert_profile 'a b' 'file["read"]["requests"]["count"] == 40002 and file["client"] == "MPI-IO"'
assert_profile 'a b' 'file["read"]["requests"]["unaligned"] == 2 * (20000 - 20)'
assert_profile 'a b' 'file["write"]["requests"]["bytes"] >= file["bytes_written"]'
assert_profile 'a b' '[(row["first_rank"], len(row["read"]), any(row["read"]), any(row["write"]), any(row["worker"]))
    for row in run["timeline"]["rows"]] == [(rank, 128, True, True, True) for rank in (0, 1)]'
grep -qF '&lt;b&gt;&amp;&quot;' 'a b/profile.html'
[ "$(cat 'a b'/*.record | wc -c)" -lt 12000 ]
assert_exit_status 127 "$SLUICE" profile -o 'a b' mpirnu
assert_exit_status 0 "$SLUICE" profile --load 'a b'
grep -q user-data 'a b/train.record'

# Records and loads separately, as a batch script does. Only one rank enables timing, which must not deadlock.
# shellcheck disable=SC2016
assert_exit_status 0 "$SLUICE" run "$MPIRUN" --mca io_ompio_profile batch -np 2 \
    sh -c 'OMPI_MCA_io_ompio_coll_timing_info=${PMIX_RANK:-$PMI_RANK} exec "$@"' sh "$program" mix 0 plain
assert_match_count 1 'plain: collective calls took .* in exchange .* in I/O'
assert_exit_status 0 "$SLUICE" profile --load batch
assert_profile batch 'run["processes"] == 2 and counts["write_all"] == (2, 2**23)'
echo '{' >batch/rank0.damaged.1.1.record
assert_exit_status 2 "$SLUICE" profile --load batch

assert_exit_status 0 "$SLUICE" profile --write-behind "$MPIRUN" -np 1 "$program" many 1010 numbered
assert_profile sluice-profile 'file["write_behind"]'
assert_profile sluice-profile 'len(run["files"]) == 1001 and counts["open"] == (10, 0)'

assert_exit_status 137 "$SLUICE" profile "$program" die 12 killed
assert_profile sluice-profile 'run["unfinished_processes"] == len(run["files"]) == 1 and counts["write"][0] > 0'
