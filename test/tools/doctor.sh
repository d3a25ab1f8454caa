#!/bin/bash
# `sluice doctor` accepts a valid setup and reports each fault of an invalid one. A job warns once of a mistyped name.
# shellcheck source=common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
mkdir 'data dir' "$HOME/.openmpi"

assert_exit_status 0 "$SLUICE" doctor --help
assert_exit_status 2 "$SLUICE" doctor nowhere
assert_exit_status 2 "$SLUICE" doctor --launcher no-such-launcher
assert_exit_status 2 "$SLUICE" doctor -n 0
assert_exit_status 0 "$SLUICE" doctor 'data dir'
assert_match_count 1 "ok +2 ranks on 1 node: $(hostname -s)"
assert_match_count 1 'note +locks and cache coherence between nodes were not checked'
assert_match_count 1 'ok +no orphaned logs'
assert_match_count 4 '^  chosen'
assert_match_count 1 'nfs +declines: the file is not on NFS'
assert_match_count 1 'ok +take a file lock'
[ -z "$(ls -A 'data dir')" ]

# A killed job leaves a log. All three jobs of the doctor start through the mpirun in PATH, here a site's wrapper.
mkdir killed bin
name=$'it\'s\t<b>'
OMPI_MCA_sharedfp=individual assert_exit_status 137 "$SLUICE" run "$SLUICE_BUILD/test/tools/profiled" die 0 "killed/$name"
printf '#!/bin/sh\necho "$*" >>"%s/launches"\nexec "%s" "$@"\n' "$PWD" "$MPIRUN" >bin/mpirun
chmod +x bin/mpirun
PATH=$PWD/bin:$PATH assert_exit_status 1 "$SLUICE" doctor --json -n 3 killed
[ "$(grep -c sluice-probe launches)" -eq 3 ]
assert_json 'report["launcher"][0].endswith("/bin/mpirun") and (report["ranks"], len(report["hosts"])) == (3, 1)'
assert_json 'sum(component["chosen"] for component in report["components"]) == 4 and report["problem_count"] == 1'
assert_json '[(bytes.fromhex(log["path_hex"]).split(b"/")[-1], log["count"], log["state"])
    for log in report["logs"]] == [(b"it\x27s\t<b>", 1, "orphaned")]'
assert_json '[check["remedy"][:18] for check in report["checks"] if check["status"] == "problem"] == ["run sluice recover"]'
list_logs=("$SLUICE_BUILD/sluice-probe" logs killed)
assert_exit_status 0 python3 -c 'import fcntl, subprocess, sys
log = open(sys.argv[1], "r+"); fcntl.lockf(log, fcntl.LOCK_EX); subprocess.run(sys.argv[2:])' killed/.sluice-* "${list_logs[@]}"
assert_match_count 1 'in_use$'
mv "killed/$name" moved
assert_exit_status 0 "${list_logs[@]}"
assert_match_count 1 $'^probe\tlogs\t\t.*orphaned$'
mv moved "killed/$name"
assert_exit_status 0 "$SLUICE" recover "killed/$name"
assert_exit_status 0 "${list_logs[@]}"
[ ! -s out ]

# The staging log of write-behind may be on another node.
mkdir staging
OMPI_MCA_io_ompio_staging_directory=$PWD/staging OMPI_MCA_io_ompio_write_behind_buffer_size=1m \
    assert_exit_status 137 "$SLUICE" run --write-behind "$SLUICE_BUILD/test/tools/profiled" fill 3000 killed/A
assert_exit_status 0 "${list_logs[@]}"
assert_match_count 1 $'^probe\tlogs\t41\t.sluice-staging-.*orphaned$'
rm -r staging
assert_exit_status 0 "${list_logs[@]}"
assert_match_count 1 $'^probe\tlogs\t41\t.*unknown$'

export OMPI_MCA_io_ompio_num_agregators=2 OMPI_MCA_fcoll_vulcan_priority=20 OMPI_MCA_fs_pvfs2_priority=1 \
    OMPI_MCA_io_ompio_grouping_option=5 OMPI_MCA_fbtl_what_is_this=1 ROMIO_HINTS=$PWD/hints
printf 'cb_bufer_size 1m\nromio_no_indep_rw true\ncb_nodes many\nfile_perm 0600\nfile_perm 0644\n' >hints
assert_exit_status 0 "$SLUICE" run "$MPIRUN" -np 2 "$SLUICE_BUILD/test/tools/profiled" many 2 file
assert_match_count 2 'did you mean'
assert_match_count 1 'io_ompio_num_agregators; did you mean io_ompio_num_aggregators\?'

[ "$SLUICE_HOST_NAME" = "Open MPI" ] || exit 0 # no other library has parameter files

printf '# io_ompio_priorty = 1\nfs_ufs_lock_algoritm = 1\n' >"$HOME/.openmpi/mca-params.conf"
assert_exit_status 1 "$SLUICE" doctor 'data dir'
assert_match_count 3 'did you mean (io_ompio_num_aggregators|fs_ufs_lock_algorithm|cb_buffer_size)\?'
assert_match_count 1 'line 2: there is no parameter fs_ufs_lock_algoritm'
assert_match_count 1 'PROBLEM.*fbtl_what_is_this'
assert_match_count 2 'note.*belongs to stock ompio'
assert_match_count 1 'PROBLEM.*"many" for the hint cb_nodes'
assert_match_count 1 'note.*hint romio_no_indep_rw = true .* no effect'
assert_match_count 1 'PROBLEM.*duplicate key file_perm'
assert_match_count 6 'Remedy: '

printf '\xef\xbb\xbf# from Windows\r\nio_ompio_priority = 60\r\n' >"$HOME/.openmpi/mca-params.conf"
OMPI_MCA_fs=^ufs assert_exit_status 1 "$SLUICE" doctor 'data dir'
assert_match_count 1 'PROBLEM +failed to open a new file'
assert_match_count 2 'PROBLEM.*(has CR in its line endings|line 1: Open MPI cannot parse)'
[ -z "$(ls -A 'data dir')" ]
