#!/bin/bash
# Every command that `sluice --help` lists has a --help and an entry in the man page, and rejects invalid arguments.
# The RPM spec has the same version.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"

assert_exit_status 0 "$SLUICE" --help
mapfile -t commands < <(sed -n 's/^  \([a-z]\+\) .*/\1/p' out)
[ ${#commands[@]} -gt 0 ]
for command in "${commands[@]}"; do
    assert_exit_status 0 "$SLUICE" "$command" --help
    assert_match_count 1 "^usage: .*sluice $command"
    grep -Eq "^\\.B[IR]? (.* )?$command( |$)" "$SLUICE_SOURCE/docs/sluice.1"
    [ "$command" = run ] || assert_exit_status 2 "$SLUICE" "$command" --no-such-option
done
[ -z "$(ls -A "$HOME")" ]

assert_exit_status 0 "$SLUICE" --version
assert_match_count 1 "^Sluice $(sed -n 's/^Version: *//p' "$SLUICE_SOURCE/contrib/sluice-mpiio.spec"),"

assert_exit_status 2 "$SLUICE"
assert_exit_status 2 "$SLUICE" no-such-command
assert_exit_status 2 "$SLUICE" run
assert_exit_status 2 "$SLUICE" run --
assert_exit_status 7 "$SLUICE" run -- sh -c 'exit 7'
assert_exit_status 127 "$SLUICE" run no-such-program
assert_match_count 1 '^sluice run: no-such-program: no such command$'
