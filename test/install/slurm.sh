#!/bin/bash
# Jobs that Slurm launches use Sluice on every node. The cluster is contrib/slurm-cluster.
# Requires the full tier.
if [ -z "${SLURM_CLUSTER_DIR:-}" ]; then
    PATH=$PATH:/usr/sbin command -v slurmd >/dev/null || { echo "requires the package slurm-wlm" && exit 77; }
    unshare --net true || { echo "requires root" && exit 77; }
    exec "$SLUICE_SOURCE/contrib/slurm-cluster" "$0"
fi
# shellcheck source=../tools/common.bash
. "$SLUICE_SOURCE/test/tools/common.bash"
mpi_option=--mpi=$([ "$SLUICE_HOST_NAME" = "Open MPI" ] && echo pmix || echo pmi2)
srun=(srun "$mpi_option" -N 2 -n 4)
program=("$SLUICE_BUILD/contrib/examples/checkpoint" data 8)

# assert_job IMPLEMENTATION COMMAND...: four ranks write and verify a file through that MPI-IO.
assert_job() {
    assert_exit_status 0 "${@:2}" "${program[@]}"
    assert_match_count 1 "^$1"
    assert_match_count 1 '^4 ranks .* 0 wrong'
}

assert_job 'not through Sluice' "${srun[@]}"
assert_job 'Sluice ' "$SLUICE" run "${srun[@]}"
OMPI_MCA_io=^sluice assert_job 'not through Sluice' "$SLUICE" run "${srun[@]}"
# Activation inside the task needs no export. These variables configure the cluster's network.
assert_job 'Sluice ' "${srun[@]}" --export="$(compgen -e | grep -E '^(OMPI_MCA|UCX|MPIR)_' | paste -sd ,)" "$SLUICE" run

cat >job.sbatch <<'SCRIPT'
#!/bin/bash
eval "$("$SLUICE" env)"
exec "$@" >out 2>&1
SCRIPT
assert_job 'Sluice ' sh -c 'sbatch --quiet --wait -N 2 -n 4 job.sbatch "$@"' sh "${srun[@]}"

assert_exit_status 0 "$SLUICE" profile --write-behind "${srun[@]}" "${program[@]}"
cp sluice-profile/profile.json out
assert_json '(report["processes"], report["hosts"], report["files"][0]["write_behind"]) == (4, 2, True)'

# The doctor finds the nodes of the allocation, with either launcher.
for launcher in "srun $mpi_option" "$MPIRUN"; do
    assert_exit_status 0 salloc --quiet -N 2 -n 2 "$SLUICE" doctor --json --launcher "$launcher"
    assert_json '(report["ranks"], report["hosts"]) == (4, ["node1", "node2"])'
done
