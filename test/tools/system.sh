#!/bin/bash
# `sluice enable --system` activates Sluice for every user, and a user or a job can opt out.
# It runs in a mount namespace, on a copy of the system's configuration.
# Requires the full tier.
if [ -z "${IS_IN_MOUNT_NAMESPACE:-}" ]; then
    isolate=(unshare --mount --propagation private)
    [ "$(id -u)" -eq 0 ] || isolate+=(--map-root-user)
    "${isolate[@]}" true || { echo "requires a mount namespace" && exit 77; }
    IS_IN_MOUNT_NAMESPACE=yes exec "${isolate[@]}" "$0"
fi
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
if "$SLUICE" --version | grep -q 'mca front end'; then
    system_file=$("$OMPI_INFO" --parsable --path sysconfdir | sed 's/^path:sysconfdir://')/openmpi-mca-params.conf
else
    system_file=/etc/profile.d/sluice.sh
fi
mkdir original
[ ! -e "$system_file" ] || sed '/^# BEGIN sluice/,/^# END sluice/d' "$system_file" >"original/${system_file##*/}"
cp -r original copy
mount --bind copy "${system_file%/*}"
[ copy -ef "${system_file%/*}" ]

# assert_sluice_selected EXPECTED [WRAPPER...]: EXPECTED is 1 if a job of a login shell must use Sluice, and else 0.
assert_sluice_selected() {
    # shellcheck disable=SC2016
    assert_exit_status 0 sh -c 'for script in copy/*.sh; do [ ! -e "$script" ] || . "./$script"; done; exec "$@"' sh \
        "${@:2}" "$MPIRUN" -np 1 "$SLUICE_BUILD/sluice-probe" identify file
    assert_match_count 1 $'check\topen\t$'
    assert_match_count "$1" sluice_version
}

# The administrator's own settings and umask do not reach the system's file.
mkdir -p admin/.openmpi/components admin/private
echo "mca_base_component_path = $PWD/admin/private:SYSTEM_DEFAULT" >admin/.openmpi/mca-params.conf
(umask 077 && HOME=$PWD/admin assert_exit_status 0 "$SLUICE" enable --system)
assert_match_count 1 '^Checked: .* uses Sluice'
[[ $(stat -c %a "$system_file") == *4 ]]
if grep -e admin -e USER_DEFAULT: "$system_file"; then exit 1; fi
assert_exit_status 0 "$SLUICE" enable --system --no-check
assert_match_count 1 'already enabled for all users'
assert_sluice_selected 0 env OMPI_MCA_io=^sluice

assert_exit_status 0 "$SLUICE" disable
assert_match_count 1 '^Checked: .* uses the stock MPI-IO'
assert_sluice_selected 1 "$SLUICE" run
HOME=$PWD/other-user assert_sluice_selected 1
assert_exit_status 0 "$SLUICE" enable --no-check
assert_sluice_selected 1
assert_exit_status 0 "$SLUICE" disable --no-check

assert_exit_status 0 "$SLUICE" disable --system
diff -r original copy
assert_exit_status 0 "$SLUICE" disable --no-check
[ -z "$(find "$HOME" -type f)" ]

# A user who opts out gets the site's earlier choice of an io component back.
[[ $system_file == *.conf ]] || exit 0
printf '\nio = romio321\n' >>"$system_file"
assert_exit_status 0 "$SLUICE" enable --system --no-check
grep -qx 'io = ompio' "$system_file"
assert_exit_status 0 "$SLUICE" disable --no-check
grep -qx 'io = romio321' "$HOME/.openmpi/mca-params.conf"
