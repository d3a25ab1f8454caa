"""check.py GROUP...: following each remedy of `sluice profile` cuts the system calls on the file.

Each workload runs under strace before and after the change. Its profile must give the advice only before.
A cost model replaces the records' times first, so that the advice does not depend on this machine's load."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SLUICE, SOURCE, BUILD = (os.environ[name] for name in ("SLUICE", "SLUICE_SOURCE", "SLUICE_BUILD"))
TRACED_CALLS = "openat,close,pread64,preadv,pwrite64,pwritev,mmap,fsync,fdatasync,ftruncate,fallocate,fcntl"
RANK_SCRIPT = (
    f'exec strace -ff --seccomp-bpf -y -s0 -e {TRACED_CALLS} -o "trace.${{PMIX_RANK:-$PMI_RANK}}" "$@"'
)
SIGNATURE_READ = re.compile(r"pread64\(.*, 4104, 0\)")
MAX_REQUEST_RATIO = 0.8
WRITE_BEHIND = "`sluice run --write-behind`"


@dataclass(frozen=True)
class Group:
    """Workloads that share their launches. `remedies` maps each to a part of the expected advice."""

    client: str
    remedies: dict[str, str]
    parameters: dict[str, str] = field(default_factory=dict)
    is_on_mock_lustre: bool = False


def make_client_group(client: str, collective: str, batching: str, sync_call: str) -> Group:
    remedies = {"sync": f"call `{sync_call}` only at checkpoints"}
    for verb, netcdf_verb in (("write", "put"), ("read", "get")):
        remedies[f"independent_{verb}"] = collective.format(verb, netcdf_verb)
        remedies[f"collective_{verb}"] = batching.format(verb, netcdf_verb)
    return Group(client, remedies)


CLIENT_GROUPS = [
    make_client_group(
        "MPI-IO", "`MPI_File_{0}_all`", "{0} the data of several calls in one", "MPI_File_sync"
    ),
    make_client_group(
        "h5py", "{0} large slices inside `with dataset.collective:`", "{0} fewer and larger", "File.flush()"
    ),
    make_client_group("HDF5", "`H5Pset_dxpl_mpio(", "`H5D{0}` a larger selection", "H5Fflush"),
    make_client_group("netCDF-4", "`nc_var_par_access(", "`nc_{1}_vara` a larger count", "nc_sync"),
    make_client_group(
        "netcdf4-python", "`variable.set_collective(True)`", "{0} fewer and larger", "Dataset.sync()"
    ),
    make_client_group("PnetCDF", "`ncmpi_i{1}_vara`", "`ncmpi_i{1}_vara`", "ncmpi_sync"),
]
GROUPS = {
    **{group.client: group for group in CLIENT_GROUPS},
    "calls": Group(
        "MPI-IO",
        {
            "reopen": "Keep the file open",
            "views": "Set one view",
            "resize": "set the size once",
            "shared_pointer": "`MPI_File_write_ordered`",
            "imbalance": "spread them over the ranks",
            "many_files": "share files",
        },
    ),
    "h5py-write-behind": Group("h5py", {"independent_write": WRITE_BEHIND}),
    "netCDF-4-write-behind": Group("netCDF-4", {"independent_write": WRITE_BEHIND}),
    "write-behind": Group("MPI-IO", {"independent_write": WRITE_BEHIND, "shared_pointer": WRITE_BEHIND}),
    "locks": Group("MPI-IO", {"locked_reads": "`MPI_MODE_RDONLY`"}, {"fs_ufs_lock_algorithm": "3"}),
    "buffer": Group("MPI-IO", {"full_buffer": "`cb_buffer_size "}, {"io_ompio_bytes_per_agg": "128k"}),
    "stripe-count": Group(
        "MPI-IO", {"single_stripe": "`striping_factor 2`"}, {"fs_lustre_stripe_width": "1"}, True
    ),
    "stripe-size": Group(
        "MPI-IO", {"small_stripes": "`striping_unit "}, {"fs_lustre_stripe_size": "64k"}, True
    ),
}


def apply_cost_model(record_path: Path) -> None:
    """A sync takes 10 ms, and another call 1 ms and 1 ns for each byte.

    Collective calls spend all of that in exchange."""
    process = json.loads(record_path.read_text())
    for record in process["files"]:
        record["cells"] = [
            [name, size, calls, byte_count, calls * (10**7 if name == "sync" else 10**6) + byte_count]
            for name, size, calls, byte_count, _ in record["cells"]
        ]
        record["collective_ns"] = sum(cell[4] for cell in record["cells"] if cell[0].endswith("_all"))
        record["collective_io_ns"] = 0
    record_path.write_text(json.dumps(process))


def read_trace(path: Path) -> Iterator[str]:
    """Omits the profiler's read of the signature, and the reads of a client through its own descriptor."""
    client_reads: dict[str, bool] = {}
    for line in path.read_text().splitlines():
        if opened := re.match(r"openat\(.* = (\d+)<", line):
            client_reads[f"pread64({opened[1]}"] = "O_NOCTTY" not in line
        if not SIGNATURE_READ.match(line) and not client_reads.get(line.partition("<")[0]):
            yield line


class Launch:
    """Runs the workloads of a group, and loads their profile and their system calls."""

    def __init__(self, directory: Path, group: Group, advice: str = "") -> None:
        self.directory = directory.resolve()
        directory.mkdir(parents=True)
        environment = {f"OMPI_MCA_{name}": value for name, value in group.parameters.items()}
        environment["OMPI_MCA_io_ompio_profile"] = str(self.directory)
        wrapper, rank_environment = [], ["PNETCDF_HINTS=nc_driver=mpiio", "H5PY_ALWAYS_USE_MPI=1"]
        if hint := re.search(r"the line `(\w+ \d+)` in a file, and export `ROMIO_HINTS`", advice):
            (directory / "hints").write_text(f"{hint[1]}\n")
            rank_environment.append(f"ROMIO_HINTS={self.directory}/hints")
        if group.is_on_mock_lustre:
            wrapper = [f"{SOURCE}/contrib/cluster", "2", "1"]
            preload_suffix = os.environ["SLUICE_PRELOAD_SUFFIX"]
            rank_environment.append(f"LD_PRELOAD={BUILD}/test/filesystems/.libs/mock.so{preload_suffix}")
        # With write-behind as the remedy, the program stays as it is.
        run_options = ["--write-behind"] if advice and WRITE_BEHIND in group.remedies.values() else []
        launcher = [*wrapper, SLUICE, "run", *run_options, os.environ["MPIRUN"], "-np", "2"]
        program = [sys.executable, "-B", "-m", "mpi4py", str(Path(__file__).with_name("workloads.py"))]
        arguments = [group.client, "advised" if advice and not run_options else "original", *group.remedies]
        command = [*launcher, "sh", "-c", RANK_SCRIPT, "sh", "env", *rank_environment, *program, *arguments]
        subprocess.run(command, cwd=directory, env={**os.environ, **environment}, check=True)
        for record_path in directory.glob("*.record"):
            apply_cost_model(record_path)
        subprocess.run([SLUICE, "profile", "--load", directory], check=True, stdout=subprocess.DEVNULL)
        self.profile: Json = json.loads((directory / "profile.json").read_text())
        self.trace = [
            (path.name.split(".")[1], line) for path in directory.glob("trace.*") for line in read_trace(path)
        ]

    def get_files(self, workload: str) -> list[Json]:
        return [file for file in self.profile["files"] if Path(file["path"]).parent.name == workload]

    def get_advice(self, workload: str) -> str:
        return " ".join([*self.profile["advice"], *self.get_files(workload)[0]["advice"]])

    def get_calls(self, workload: str) -> list[tuple[str, str]]:
        """Returns the rank and the line of each system call on the workload's files."""
        pattern = re.compile(rf"<{re.escape(str(self.directory))}/{workload}/(data\d*|mocked)>")
        return [(rank, line) for rank, line in self.trace if pattern.search(line)]

    def count_requests(self, workload: str) -> int:
        """Where a remedy spreads the load, this counts the requests of the busiest rank or storage target."""
        calls, file = self.get_calls(workload), self.get_files(workload)[0]
        if workload == "imbalance":
            return max(Counter(rank for rank, _ in calls).values())
        if workload == "single_stripe":
            offsets = (
                int(match[1]) for _, line in calls if (match := re.match(r"pwrite64.* (\d+)\) += ", line))
            )
            return max(
                Counter(offset // file["stripe_size"] % file["stripe_count"] for offset in offsets).values()
            )
        return len(calls)

    def check_profile(self, workload: str, client: str) -> None:
        """The profile names the client, and counts the same reads and writes as strace."""
        files = self.get_files(workload)
        assert {file["client"] for file in files} == {client}, (
            f"{workload}: the client is {files[0]['client']}"
        )
        for direction in ("read", "write"):
            expected = sum(line.startswith(f"p{direction}") for _, line in self.get_calls(workload))
            actual = sum(
                file[direction]["requests"]["count"] - file[direction]["requests"]["mapped"] for file in files
            )
            assert actual == expected, f"{workload}: {actual} {direction} requests; strace shows {expected}"


def check_group(name: str, group: Group) -> None:
    original = Launch(Path(name, "original"), group)
    advised = Launch(Path(name, "advised"), group, " ".join(map(original.get_advice, group.remedies)))
    for workload, remedy in group.remedies.items():
        before, after = original.count_requests(workload), advised.count_requests(workload)
        print(f"{name} {workload}: {before} requests, then {after}", flush=True)
        assert remedy in original.get_advice(workload), (
            f"expected {remedy!r} in {original.get_advice(workload)!r}"
        )
        assert remedy not in advised.get_advice(workload), (
            f"the advice remains: {advised.get_advice(workload)!r}"
        )
        assert 0 < after <= MAX_REQUEST_RATIO * before
        original.check_profile(workload, group.client)
        advised.check_profile(workload, group.client)


for group_name in sys.argv[1:]:
    check_group(group_name, GROUPS[group_name])
