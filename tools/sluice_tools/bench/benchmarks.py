"""Discovers the available benchmarks, and selects among them."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..installation import Installation, ToolError
from . import events

MPI_GROUPS = ("collective", "independent", "small", "pointer")
CLIENT_GROUPS = ("hdf5", "pnetcdf", "mpi4py")
APPLICATION_GROUPS = ("h5py", "netcdf4", "petsc", "lammps")
FAMILIES = {"mpi": MPI_GROUPS, "clients": CLIENT_GROUPS, "applications": APPLICATION_GROUPS}
# For each application that runs in Python: statements that fail if it cannot, and the packages that it needs.
PYTHON_REQUIREMENTS = {
    "h5py": ("import h5py; assert h5py.get_config().mpi", "python3-h5py-mpi"),
    "petsc": (
        "import h5py, petsc4py.lib; ctypes.CDLL(petsc4py.lib.ImportPETSc().__file__).PetscViewerHDF5Open",
        "python3-petsc4py, libpetsc-real-dev, python3-h5py-mpi",
    ),
    "lammps": (
        "import lammps; assert ctypes.CDLL('liblammps.so').lammps_config_has_package(b'MPIIO')",
        "python3-lammps, liblammps-dev",
    ),
}
SHAREDFP_COMPONENTS = ("sm", "lockedfile", "addproc", "individual")
MPI_PROGRAM = "sluice-bench"


@dataclass(frozen=True)
class Benchmark:
    name: str
    group: str
    description: str
    base_name: str  # The name in the program's table, without the sharedfp suffix.
    program: tuple[str, ...]
    sharedfp: str | None = None

    @property
    def single_rank(self) -> bool:
        """The overlap benchmark needs an idle core, so it runs on a single unbound rank."""
        return self.group == "overlap"

    @property
    def readable(self) -> bool:
        is_write_only = self.base_name in ("overlap", "lammps-dump")
        return not is_write_only and (self.base_name, self.sharedfp) != ("shared", "individual")

    @property
    def writable(self) -> bool:
        """The column benchmark writes its input with POSIX calls, so its write phase is not reported."""
        return self.base_name != "column"

    @property
    def has_gpu_buffer(self) -> bool:
        """Stock implementations omit these, because one that was built without CUDA crashes."""
        return self.name in ("gpu-contiguous", "gpu-ghost")

    @property
    def has_posix_equivalent(self) -> bool:
        return self.base_name not in ("opens", "messages", "overlap")


@dataclass
class Catalog:
    benchmarks: list[Benchmark] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)  # The reason, by group name.


def _matches_pattern(pattern: str, name: str, group: str) -> bool:
    return fnmatchcase(name, pattern) or group == pattern or group in FAMILIES.get(pattern, ())


def filter_catalog(catalog: Catalog, patterns: Sequence[str]) -> Catalog:
    """Each pattern is a benchmark name, a wildcard, a group or a family. The prefix ^ excludes its matches."""
    known = [(benchmark.name, benchmark.group) for benchmark in catalog.benchmarks]
    for pattern in (argument.lstrip("^") for argument in patterns):
        matches_unavailable = any(
            pattern.startswith(group) or _matches_pattern(pattern, "", group) for group in catalog.unavailable
        )
        if not matches_unavailable and not any(_matches_pattern(pattern, *benchmark) for benchmark in known):
            raise ToolError(f"unknown benchmark or group {pattern}: see sluice bench --list")
    include_patterns = [argument for argument in patterns if not argument.startswith("^")] or ["*"]
    exclude_patterns = [argument[1:] for argument in patterns if argument.startswith("^")]

    def is_selected(name: str, group: str) -> bool:
        return any(_matches_pattern(pattern, name, group) for pattern in include_patterns) and not any(
            _matches_pattern(pattern, name, group) for pattern in exclude_patterns
        )

    def is_requested(group: str) -> bool:
        return is_selected(group, group) or any(pattern.startswith(group) for pattern in include_patterns)

    return Catalog(
        [benchmark for benchmark in catalog.benchmarks if is_selected(benchmark.name, benchmark.group)],
        {group: reason for group, reason in catalog.unavailable.items() if is_requested(group)},
    )


def _list_benchmarks(installation: Installation, *program: object) -> list[Benchmark]:
    command = tuple(map(str, program))
    lines = installation.get_stock_runtime().capture_output([*command, "-l"]).splitlines()
    entries = [event.fields for event in map(events.parse_event, lines) if event.kind == "benchmark"]
    return [
        Benchmark(benchmark["name"], benchmark["group"], benchmark["description"], benchmark["name"], command)
        for benchmark in entries
    ]


def _find_python_with_mpi4py(installation: Installation) -> str | None:
    """Returns the first interpreter whose mpi4py runs on the MPI library that Sluice was built for."""
    version_script = (
        "import mpi4py; mpi4py.rc(initialize=0); import mpi4py.MPI as m; print(m.Get_library_version())"
    )
    for python in dict.fromkeys(filter(None, (sys.executable, shutil.which("python3"), "/usr/bin/python3"))):
        with suppress(ToolError):
            library = installation.get_stock_runtime().capture_output([python, "-c", version_script])
            if installation.host_name in library and installation.host_version in library:
                return python
    return None


def _can_execute(installation: Installation, python: str, statements: str) -> bool:
    # Debian's h5py loads its parallel build only under mpirun, or with this variable.
    runtime = installation.get_stock_runtime().with_variables({"H5PY_ALWAYS_USE_MPI": "1"})
    try:
        runtime.capture_output([python, "-c", f"import ctypes, mpi4py; mpi4py.rc(initialize=0); {statements}"])
    except ToolError:
        return False
    return True


def _add_python_benchmarks(catalog: Catalog, installation: Installation) -> None:
    python = _find_python_with_mpi4py(installation)
    library = installation.find_program(f"{MPI_PROGRAM}-python.so")
    if not (python and library):
        reason = "no Python has mpi4py for this MPI (package python3-mpi4py)"
        catalog.unavailable.update(dict.fromkeys(("mpi4py", *PYTHON_REQUIREMENTS), reason))
        return
    command = (python, "-B", str(Path(__file__).with_name("workloads") / "harness.py"), str(library))
    catalog.benchmarks += [
        replace(benchmark, program=(*command, benchmark.group))
        for benchmark in _list_benchmarks(installation, *command, "mpi4py")
    ]


def remove_missing_applications(catalog: Catalog, installation: Installation) -> None:
    """Importing an application is slow, so this follows the selection of benchmarks."""
    executables = {benchmark.group: benchmark.program[0] for benchmark in catalog.benchmarks}
    for group, (statements, packages) in PYTHON_REQUIREMENTS.items():
        python = executables.get(group)
        if python and not _can_execute(installation, python, statements):
            catalog.benchmarks = [benchmark for benchmark in catalog.benchmarks if benchmark.group != group]
            catalog.unavailable[group] = f"{python} lacks {group} with parallel I/O (packages {packages})"


def _add_client_benchmarks(catalog: Catalog, installation: Installation) -> None:
    packages = {"hdf5": "libhdf5-openmpi-dev", "pnetcdf": "libpnetcdf-dev", "netcdf4": "libnetcdf-mpi-dev"}
    for group, package in packages.items():
        if program := installation.find_program(f"{MPI_PROGRAM}-{group}"):
            catalog.benchmarks += _list_benchmarks(installation, program)
        else:
            catalog.unavailable[group] = f"Sluice was built without it (package {package})"


def _add_gpu_benchmarks(catalog: Catalog, installation: Installation) -> None:
    program = installation.find_program(f"{MPI_PROGRAM}-gpu")
    if program and (gpu_benchmarks := _list_benchmarks(installation, program)):
        catalog.benchmarks += gpu_benchmarks
    else:
        catalog.unavailable["gpu"] = "this node has no CUDA driver, or no GPU"


def discover_benchmarks(installation: Installation, sharedfp_components: Iterable[str]) -> Catalog:
    program = installation.find_program(MPI_PROGRAM)
    if not program:
        raise ToolError(f"{MPI_PROGRAM} is missing from {installation.programs}")
    catalog = Catalog(_list_benchmarks(installation, program))
    catalog.benchmarks += [
        replace(
            benchmark,
            name=f"{benchmark.name}-{name}",
            group="sharedfp",
            description=f"{benchmark.name}, with sharedfp {name}",
            sharedfp=name,
        )
        for benchmark in catalog.benchmarks
        if benchmark.group == "pointer"
        for name in dict.fromkeys((*SHAREDFP_COMPONENTS, *sorted(sharedfp_components)))
    ]
    _add_client_benchmarks(catalog, installation)
    _add_python_benchmarks(catalog, installation)
    _add_gpu_benchmarks(catalog, installation)
    return catalog
