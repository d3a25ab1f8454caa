# shellcheck shell=bash
# Shared by the tests of the sluice command. A private HOME isolates them from the user's settings.
set -euo pipefail
trap 'echo "failed at line $LINENO"; exit 1' ERR
export HOME=$PWD/home
mkdir "$HOME"

# assert_exit_status STATUS COMMAND...: redirects the command's stdout and stderr to the file `out`.
assert_exit_status() {
    local expected=$1 status=0
    shift
    "$@" >out 2>&1 || status=$?
    [ "$status" -eq "$expected" ] || { cat out && echo "exit status $status, expected $expected: $*" && exit 1; }
}

# assert_match_count COUNT PATTERN: COUNT lines of `out` match PATTERN.
assert_match_count() {
    [ "$(grep -acE -- "$2" out)" -eq "$1" ] || { cat out && echo "expected $1 lines that match: $2" && exit 1; }
}

# assert_json EXPRESSION: evaluates it in Python, with the JSON document in `out` as `report`.
assert_json() {
    python3 -c 'import json, sys; report = json.load(open("out")); sys.exit(not eval(sys.argv[1]))' "$1" ||
        { cat out && echo "assertion failed: $1" && exit 1; }
}
