#!/bin/bash
# /etc/romio-hints applies unless ROMIO_HINTS names a readable file. /etc is an overlay in a private mount namespace.
if [ "${1:-}" != in-namespace ]; then
    unshare --mount true || { echo "creating a mount namespace needs root" && exit 77; }
    exec unshare --mount "$0" in-namespace
fi
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
mkdir layers
mount -t tmpfs tmpfs layers
mkdir layers/{upper,work}
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$PWD/layers/upper,workdir=$PWD/layers/work" /etc ||
    { echo "cannot mount an overlay on /etc" && exit 77; }

# assert_hints PATTERN [KEY VALUE]...: PATTERN matches two of the hints in effect.
assert_hints() {
    assert_exit_status 0 "$SLUICE" run "$MPIRUN" -np 2 "$SLUICE_BUILD/test/mpi/programs/hints" "${@:2}"
    assert_match_count 2 "^($1)$"
}

printf 'cb_buffer_size 77824\nromio_ds_read disable\nromio_cb_pfr enable\n' >/etc/romio-hints
echo 'cb_buffer_size 8192' >user-hints
assert_hints 'cb_buffer_size=77824|romio_ds_read=disable'
assert_match_count 0 '^sluice: '
assert_hints 'cb_buffer_size=4096|romio_ds_read=disable' cb_buffer_size 4096
OMPI_MCA_io_ompio_bytes_per_agg=4096 assert_hints 'cb_buffer_size=4096|romio_ds_read=disable'
ROMIO_HINTS=$PWD/user-hints assert_hints 'cb_buffer_size=8192|romio_ds_read=automatic'
ROMIO_HINTS='' assert_hints 'cb_buffer_size=77824|romio_ds_read=disable'
ROMIO_HINTS=$PWD/missing assert_hints 'cb_buffer_size=77824|romio_ds_read=disable'
assert_match_count 1 "^sluice: ignoring the hints file $PWD/missing"

assert_exit_status 0 "$SLUICE" doctor
assert_match_count 1 'note +/etc/romio-hints: hint romio_cb_pfr = enable .* no effect'
