#!/bin/bash
# `sluice enable` and `sluice disable` change what a plain mpirun uses, and nothing else in the file.
# Requires the mca front end.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
conf=$HOME/.openmpi/mca-params.conf

# assert_sluice_selected EXPECTED: EXPECTED is 1 if a plain mpirun must use Sluice, and 0 if it must not.
assert_sluice_selected() {
    assert_exit_status 0 "$MPIRUN" -np 1 "$SLUICE_BUILD/sluice-probe" identify file
    assert_match_count "$1" sluice_version
}

assert_exit_status 0 "$SLUICE" enable --help
assert_exit_status 0 "$SLUICE" disable --no-check
assert_exit_status 0 "$SLUICE" enable --no-check
assert_exit_status 0 "$SLUICE" disable --no-check
[ ! -e "$conf" ]

# enable overrides the user's settings and disable restores them. A symbolic link is preserved.
mkdir user-components
printf '# caf\xe9\r\nio = ompio\nmca_base_component_path = %s:SYSTEM_DEFAULT' "$PWD/user-components" >original
install -m 640 original linked
ln -s "$PWD/linked" "$conf"
assert_exit_status 0 "$SLUICE" enable
assert_sluice_selected 1
grep -aq "^opal_mca_base_component_path = $PWD/user-components:" "$conf"
cp "$conf" enabled
assert_exit_status 0 "$SLUICE" enable --no-check
assert_match_count 1 'already enabled'
cmp enabled "$conf"
assert_exit_status 0 "$SLUICE" disable
assert_sluice_selected 0
cmp original linked
[ -L "$conf" ]
[ "$(stat -c %a linked)" = 640 ]

# A line appended after enable remains a separate line.
cp enabled linked
echo 'btl = self' >>linked
assert_exit_status 0 "$SLUICE" disable --no-check
cmp linked <(cat original && printf '\nbtl = self\n')

# Without the END marker, the block cannot be distinguished from the user's lines.
grep -av '# END' enabled | tee linked >damaged
assert_exit_status 2 "$SLUICE" disable
cmp damaged linked

# A block that names the component directories themselves breaks other installations. doctor reports it, enable
# repairs it and disable removes it.
host_directory=$("$OMPI_INFO" --parsable --path pkglibdir | sed 's/^path:pkglibdir://')
printf '%s\n' '# BEGIN sluice enable: sluice disable removes this block' \
    "opal_mca_base_component_path = $SLUICE_BUILD/components/.libs:$host_directory:USER_DEFAULT" 'io = sluice' \
    '# END sluice enable' | tee linked >outdated
assert_exit_status 1 "$SLUICE" doctor
assert_match_count 1 'PROBLEM.*breaks other Open MPI installations'
assert_exit_status 0 "$SLUICE" enable
if grep -F -e "$host_directory" -e 'io = ' "$conf"; then exit 1; fi
assert_exit_status 0 "$SLUICE" doctor
cp outdated linked
assert_exit_status 0 "$SLUICE" disable --no-check
[ ! -s linked ]

# A link to a device, as to /dev/null, must not make enable replace that device.
if mknod device c 1 3 2>/dev/null && cat device; then
    ln -sf "$PWD/device" "$conf"
    assert_exit_status 2 "$SLUICE" enable --no-check
    assert_match_count 1 'not a regular file'
    [ -c device ]
    ln -sf "$PWD/linked" "$conf"
fi

# The check fails when the file has no effect. Open MPI 5.0 reads the user's file regardless of this variable.
"$SLUICE" --version | grep -q 'Open MPI 4' || exit 0
cp original linked
touch other.conf
OMPI_MCA_mca_base_param_files=$PWD/other.conf assert_exit_status 1 "$SLUICE" enable
assert_match_count 1 'does not use Sluice'
