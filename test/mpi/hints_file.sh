#!/bin/bash
# Parsing of the hints file that ROMIO_HINTS names.
set -eux

# assert_hints WARNING_COUNT PATTERN [KEY VALUE]...: with the hints file `hints`, PATTERN matches two effective hints.
assert_hints() {
    "$SLUICE" run "$MPIRUN" -np 2 -x ROMIO_HINTS="$PWD/hints" "$SLUICE_BUILD/test/mpi/programs/hints" "${@:3}" \
        >effective-hints 2>warnings
    cat warnings
    [ "$(grep -c '^sluice: ' warnings)" -eq "$1" ]
    [ "$(grep -cxE "$2" effective-hints)" -eq 2 ]
}
applied='cb_buffer_size=77824|romio_ds_read=disable'
defaults='romio_cb_read=automatic|romio_ds_read=automatic'

assert_hints 1 "$defaults"
for contents in \
    'cb_buffer_size 77824\r\nromio_ds_read disable\r\n' \
    '\tcb_buffer_size\t\t77824 \t\n  romio_ds_read   disable' \
    '# cb_buffer_size 1\n\n\r\ncb_buffer_size 77824\n  # indented\nother_library 1\nromio_ds_read disable\n#'; do
    printf %b "$contents" >hints
    assert_hints 0 "$applied"
done
assert_hints 0 'cb_buffer_size=8192|romio_ds_read=disable' cb_buffer_size 8192

# An invalid value causes one warning, and the other lines still apply.
printf 'cb_buffer_size 77824\ncb_nodes some\n%05000d 1\nromio_ds_read disable\n' 0 >hints
assert_hints 1 "$applied"

# A duplicate key causes one warning, and its last value applies.
printf 'cb_buffer_size 4096\nromio_ds_read disable\ncb_buffer_size 77824\n' >hints
assert_hints 1 "$applied"
grep -q 'duplicate key cb_buffer_size' warnings

# verbose_info_parsing reports stock hints that have no effect, from both the file and the program.
printf 'romio_lustre_coll_threshold 2\ncb_buffer_size 77824\nromio_ds_read disable\n' >hints
assert_hints 0 "$applied" romio_no_indep_rw true
OMPI_MCA_io_ompio_verbose_info_parsing=1 assert_hints 4 "$applied" romio_no_indep_rw true
[ "$(grep -cE 'hint (romio_lustre_coll_threshold|romio_no_indep_rw) .* no effect' warnings)" -eq 2 ]

max_file_bytes=$((1 << 20))
{ printf 'cb_buffer_size 77824\nromio_ds_read disable\n' && yes ''; } | head -c $max_file_bytes >hints
assert_hints 0 "$applied"
echo >>hints
assert_hints 1 "$defaults"
grep -q "$PWD/hints" warnings
