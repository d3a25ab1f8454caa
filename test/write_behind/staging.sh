#!/bin/bash
# Data beyond the buffer goes to private logs, which a flush removes and `sluice recover` replays once, in order.
# shellcheck source=common
. "$SLUICE_SOURCE/test/write_behind/common"
mkdir 'staging dir'
export OMPI_MCA_io_ompio_staging_directory='staging dir' OMPI_MCA_io_ompio_write_behind_buffer_size=8k
assert_no_logs() {
    local remaining=(.sluice-* 'staging dir'/*)
    [ ${#remaining[@]} -eq 0 ]
}

run_steps 2 2000 1000 barrier 500 close finalize
assert_letters '1000 c 1000 b 2000 a'
assert_no_logs

# The last step is long enough to push all of the first two out of the buffer.
(umask 0 && run_steps 2 3000 2000 1000 wait-for-release kill) &
job=$!
timeout 60 sh -c 'until grep -qs xx ready; do sleep 0.02; done'
[ ! -s data ]
logs=('staging dir'/*)
[ "$(stat -c %a "${logs[@]}" | xargs)" = '600 600' ]
if "$SLUICE" recover data 2>message; then false; fi
grep -q 'still running' message
echo >release
if wait $job; then false; fi
mkdir saved
cp -a .sluice-* 'staging dir'/* saved

"$SLUICE" recover data | grep -q 'from 2 logs'
[[ $(cut -c 1 data | uniq -c | xargs) =~ ^1[5-9]..\ c\ 2[0-4]..\ b\ 2000\ a$ ]]
assert_no_logs
echo later >data
"$SLUICE" recover data | grep -q 'nothing to recover'
[ "$(cat data)" = later ]

# A missing directory is not taken for a missing log, and a link cannot name another file.
cp -a saved/.sluice-* .
links=(.sluice-*)
mv 'staging dir' moved
if "$SLUICE" recover data 2>message; then false; fi
grep -q 'staging directory of .* is missing' message
mv moved 'staging dir'
touch other.0
ln -sf other.0 "${links[0]}"
ln -sf other.0 "${links[1]}"
if "$SLUICE" recover --force data 2>message; then false; fi
rm other.0 .sluice-*

# A log that ends within a record, and one on a node that this one cannot reach.
cp -a saved/.sluice-* .
cp -a "saved/${logs[0]##*/}" 'staging dir'
truncate -s -3 "${logs[0]}"
mv "${links[1]}" "${links[1]%@*}@elsewhere"
"$SLUICE" recover data >message 2>&1
grep -q dropped message
grep -q '1 staging logs remain on other nodes, such as elsewhere' message
