"""The MPI-IO implementations to compare, and how to launch each."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..installation import Installation, Runtime, ToolError, get_inactive_runtime
from .benchmarks import APPLICATION_GROUPS, CLIENT_GROUPS, Benchmark

BUILT_IN_NAMES = ("sluice", "ompio", "romio", "plain")
SOURCE_DIRECTORY = Path(__file__).resolve().parents[2] / "bench"
C_FLAGS = ("-O2", "-std=gnu23", "-D_GNU_SOURCE", "-pthread")
GROUPS_WITHOUT_PEERS = (*CLIENT_GROUPS, *APPLICATION_GROUPS, "gpu")
CLIENT_SOURCES = {f"benchmarks_{name}.c" for name in (*GROUPS_WITHOUT_PEERS, "python")}


class JobKey(NamedTuple):
    """Benchmarks with equal keys run in the same job."""

    program: tuple[str, ...]
    sharedfp: str | None
    single_rank: bool


class Task(NamedTuple):
    job_key: JobKey
    base_name: str


@dataclass(frozen=True)
class Implementation:
    name: str
    role: str  # sluice, unbuffered, stock, plain or peer
    runtime: Runtime
    mpirun: list[str]
    sharedfp: set[str] | None = None  # Its components, or None if it lacks the framework.
    program: tuple[str, ...] | None = None  # A peer's own build of the MPI benchmarks.

    def get_task(self, benchmark: Benchmark) -> Task | None:
        """Returns None if this implementation cannot run `benchmark`. Equal tasks are measured once."""
        if self.role == "plain" and not benchmark.has_posix_equivalent:
            return None
        if self.role == "stock" and benchmark.has_gpu_buffer:
            return None
        if self.program and benchmark.group in GROUPS_WITHOUT_PEERS:
            return None
        if self.sharedfp is not None and benchmark.sharedfp and benchmark.sharedfp not in self.sharedfp:
            return None
        sharedfp = None if self.sharedfp is None else benchmark.sharedfp
        return Task(
            JobKey(self.program or benchmark.program, sharedfp, benchmark.single_rank), benchmark.base_name
        )


def get_built_in_implementations(
    installation: Installation, mpirun_args: Sequence[str], sluice_args: Sequence[str]
) -> list[Implementation]:
    stock, active = installation.get_stock_runtime(), installation.get_active_runtime()
    stock_components, sluice_components = (
        installation.list_components(stock),
        installation.list_components(active),
    )
    mpirun = [installation.mpirun, *mpirun_args]

    def select_io(name: str) -> Runtime:
        return stock.with_variables({"OMPI_MCA_io": name})

    # ROMIO's component is named after its version.
    romio = [name for name in sorted(stock_components.get("io", ())) if name.startswith("romio")][-1:]
    ompio = Implementation(
        "ompio", "stock", select_io("ompio"), mpirun, stock_components.get("sharedfp", set())
    )
    return [
        Implementation(
            "sluice", "sluice", active, [*mpirun, *sluice_args], sluice_components.get("sharedfp", set())
        ),
        *([ompio] if "ompio" in stock_components.get("io", ()) else []),
        *(Implementation("romio", "stock", select_io(name), mpirun) for name in romio),
        Implementation("plain", "plain", select_io("ompio"), mpirun),
    ]


def enable_write_behind(implementations: Sequence[Implementation]) -> Iterator[Implementation]:
    """Sluice also runs without write-behind, as `unbuffered`."""
    for implementation in implementations:
        if implementation.role == "sluice":
            runtime = implementation.runtime
            yield replace(implementation, runtime=replace(runtime, prefix=[*runtime.prefix, "--write-behind"]))
            implementation = replace(implementation, name="unbuffered", role="unbuffered")
        yield implementation


def _get_rpath_flags(runtime: Runtime, mpicc: Sequence[str]) -> list[str]:
    """Some wrappers rely on LD_LIBRARY_PATH, but setting that would affect the other implementations."""
    with suppress(ToolError):
        link_line = runtime.capture_output([*mpicc, "-show"]).split()
        return [f"-Wl,-rpath,{flag[2:]}" for flag in link_line if flag.startswith("-L/")]
    return []


def build_peer(name: str, mpicc: str, mpirun: str, directory: Path) -> Implementation:
    """Builds the MPI benchmarks with another MPI. Omits the client libraries, which link to Open MPI."""
    sources = [str(path) for path in sorted(SOURCE_DIRECTORY.glob("*.c")) if path.name not in CLIENT_SOURCES]
    program, runtime = str(directory / name), get_inactive_runtime()
    try:
        compiler = shlex.split(mpicc)
        runtime.capture_output(
            [*compiler, *C_FLAGS, *_get_rpath_flags(runtime, compiler), "-o", program, *sources]
        )
        return Implementation(name, "peer", runtime, shlex.split(mpirun), program=(program,))
    except (ToolError, ValueError) as error:
        raise ToolError(f"cannot build the benchmark program for {name}: {error}") from error
