#!/bin/bash
# `sluice recover` merges every complete record once, even if it is interrupted, and rejects untrusted logs.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"

assert_fails run_appender individual data view 100 sync 2000 kill
mkdir saved
cp -p data .sluice-* saved
logs=(.sluice-*)
restore_files() {
    rm -f .sluice-*
    cat saved/data >data
    cp -p saved/.sluice-* .
}

"$SLUICE" recover data
assert_records data 2100
assert_aux_file_count 0
cp data expected
"$SLUICE" recover data | grep -q 'nothing to recover'

# The view's gaps are at the same offsets as after a job that exits normally.
run_appender sm reference view 2100 close
cmp <(tr -c '\0' x <data) <(tr -c '\0' x <reference)

# Killed while it writes.
restore_files
assert_fails prlimit --fsize=40000 --core=0 "$SLUICE" recover data
assert_aux_file_count 2
"$SLUICE" recover data
cmp data expected

# Killed while it removes the logs.
cp -p saved/.sluice-* .
mv "${logs[0]}" "${logs[0]%.*}.done"
"$SLUICE" recover data
cmp data expected
assert_aux_file_count 0

# A truncated record.
restore_files
truncate -s -3 "${logs[1]}"
"$SLUICE" recover data | grep -q dropped
[ "$(wc -l <data)" -eq 4199 ]

# An unsupported format version, and a symbolic link.
restore_files
printf '\x63' | dd of="${logs[1]}" bs=1 seek=8 conv=notrunc
assert_fails "$SLUICE" recover data
grep -q 'format version' output
ln -sf "saved/${logs[1]}" "${logs[1]}"
assert_fails "$SLUICE" recover data
cmp data saved/data

# A different inode at the same path.
restore_files
mv data old
cp old data
assert_fails "$SLUICE" recover data
grep -q 'another file' output
"$SLUICE" recover --force data
cmp data expected

assert_fails run_appender individual unlocked no-locks 10 kill
assert_fails "$SLUICE" recover unlocked
grep -q -- --force output
"$SLUICE" recover --force unlocked
assert_records unlocked 10
assert_aux_file_count 0

assert_fails "$SLUICE" recover missing
assert_fails "$SLUICE" recover
