#!/bin/bash
# `sluice bench` measures every benchmark, detects each kind of fault in an implementation, and removes its files.
# It runs tiny sizes and asserts nothing about time.
# Requires Open MPI.
set -euo pipefail
trap 'echo "failed at line $LINENO"; exit 1' ERR
mkdir 'data dir'

# run_bench EXPECTED_STATUS ARG...: writes the results to the file `out`.
run_bench() {
    local expected=$1 status=0
    shift
    "$SLUICE" bench 'data dir' --scale 0.003 --repeats 1 "$@" >out || status=$?
    [ "$status" -eq "$expected" ] ||
        { cat out && echo "exit status $status, expected $expected: sluice bench $*" && exit 1; }
    [ -z "$(ls -A 'data dir')" ] || { echo "files were left by: sluice bench $*" && exit 1; }
}

# assert_json EXPRESSION: evaluates it on the JSON in `out`. get_statuses(NAME) lists an implementation's statuses.
assert_json() {
    python3 - "$1" <<'EOF'
import json, sys
results = json.load(open("out"))
rows = [row for run in results["runs"] for row in run["rows"]]
def get_statuses(name): return " ".join(row["results"][name]["status"] for row in rows if name in row["results"])
sys.exit(0 if eval(sys.argv[1]) else f"{json.dumps(results)}\nassertion failed: {sys.argv[1]}")
EOF
}

# A PMPI wrapper that injects a different fault into each of several calls.
cat >faulty.c <<'EOF'
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
#define DATA(qualifier) MPI_File file, qualifier void *data, int count, MPI_Datatype type
int MPI_File_write(DATA(const), MPI_Status *status) { return MPI_SUCCESS; }
int MPI_File_read_all(DATA(), MPI_Status *status)
{
    int code = PMPI_File_read_all(file, data, count, type, status);
    *(char *)data ^= 1;
    return code;
}
int MPI_File_write_all_begin(DATA(const)) { _exit(3); }
int MPI_File_read_ordered(DATA(), MPI_Status *status) { for (;;) pause(); }
int MPI_File_iwrite_all(DATA(const), MPI_Request *request) { return MPI_ERR_IO; }
int MPI_File_write_shared(DATA(const), MPI_Status *status)
{
    static int call; /* Swaps each pair of records: all are present and intact, but out of order. */
    const char *other = (const char *)data + (call++ % 2 ? -count : count);
    return PMPI_File_write_shared(file, other, count, type, status);
}
EOF

"$SLUICE" bench --help >out
grep -q -- --peer out
for invalid_option in --rows=nothing --ranks=0 --modes=warm --scale=nan --load=faulty.c; do
    run_bench 2 "$invalid_option"
done
run_bench 2 --peer broken false "$MPIRUN"
run_bench 1 --only ompio --rows opens --mpirun-args=--no-such-option

run_bench 0 --only ompio --peer faulty "$MPICC faulty.c" "$MPIRUN" --timeout 8 --json \
    --rows ghost,nonblocking,split,column,strided,small-calls,pointer
assert_json 'get_statuses("faulty") == "ok wrong failed failed failed failed wrong wrong wrong ok ok wrong wrong ok timeout"'

run_bench 0 --only ompio,plain --rows ghost,column --modes overwrite,sync,cold --memory --json
assert_json '[row["phase"] for row in rows] == ["write", "write", "read", "read"]'
assert_json 'all(row["results"]["ompio"]["extra_memory"] >= 0 for row in rows)'
assert_json 'all(row["results"]["plain"]["requests"] >= 2 for row in rows)'

# With this clock a phase takes one second, or $TICK.
cat >clock.c <<'EOF'
#include <stdlib.h>
double MPI_Wtime(void)
{
    static double now;
    return now += getenv("TICK") ? atof(getenv("TICK")) : 1;
}
EOF
"$MPICC" -shared -fPIC -o clock.so clock.c
for tick_and_samples in 0.7:1 0.9:3 1.2:3 1.3:1; do
    run_bench 0 --only sluice,ompio --rows opens --rematches 2 --json \
        --mpirun-args "-x 'LD_PRELOAD=$PWD/clock.so'" --sluice-args "-x TICK=${tick_and_samples%:*}"
    assert_json "{len(each['samples']) for row in rows for each in row['results'].values()} == {${tick_and_samples#*:}}"
done

# A phase takes 1 s with ompio, 0.5 s with the peer, and 0.25 s with Sluice.
run_bench 0 --only sluice,ompio --rows opens --json --mpirun-args "-x 'LD_PRELOAD=$PWD/clock.so'" \
    --sluice-args '-x TICK=0.25' --peer faster "$MPICC" "$MPIRUN -x 'LD_PRELOAD=$PWD/clock.so' -x TICK=0.5"
assert_json '{(row["speedup"], row["speedup_with_peers"]) for row in rows} == {(4, 2)}'
"$SLUICE" bench --load out | grep 'all MPI benchmarks  *4.00x .* 2.00x$'

# From an activated shell, the stock implementations must not use Sluice, and a peer that does must be detected.
(
    eval "$("$SLUICE" env)"
    run_bench 0 --ranks 3 --rows ^sharedfp,^applications --json
)
assert_json 'set(get_statuses("sluice").split()) == set(get_statuses("plain").split()) == {"ok"}'
assert_json 'results["runs"][0]["means"]["mpi"]["speedup"] > 0'
assert_json '[each["name"] for each in results["contenders"] if each["components"]] == ["sluice"]'
"$SLUICE" bench --load out | grep 'all MPI benchmarks'
"$SLUICE" bench --load out --markdown | grep '^| mesh | read |'
"$SLUICE" bench --load out --svg | python3 -c 'import sys, xml.dom.minidom as xml; xml.parse(sys.stdin)'

run_bench 1 --only plain --rows opens --peer activated "$MPICC" "'$SLUICE' run $MPIRUN" --json
assert_json 'get_statuses("activated") == "misserved misserved"'
run_bench 0 --only sluice --rows sharedfp
