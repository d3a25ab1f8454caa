"""Determines whether the mpirun in PATH loads Sluice, if it belongs to another MPI installation."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .installation import Installation, Runtime, ToolError
from .log_patterns import LOG_PREFIX

MAX_MESSAGE_LINES = 6
VERSION = re.compile(r"\d+\.\d+\S*")


@dataclass(frozen=True)
class OtherMpi:
    mpirun: str
    name: str
    loads_sluice: bool = False
    has_failed: bool = False
    messages: list[str] = field(default_factory=list)

    def describe(self) -> str:
        behavior = "uses Sluice" if self.loads_sluice else "uses its own MPI-IO, not Sluice"
        return f"{self.mpirun} ({self.name}), which {'fails to start' if self.has_failed else behavior}"


def find_mpirun() -> str | None:
    return shutil.which("mpirun") or shutil.which("mpiexec")


def find_other_mpi(installation: Installation, runtime: Runtime) -> OtherMpi | None:
    """Runs the ompi_info in mpirun's directory, which loads components as an application would."""
    mpirun = find_mpirun()
    if not mpirun or os.path.realpath(mpirun) == os.path.realpath(installation.mpirun):
        return None
    name = "unknown version"
    try:
        banner = runtime.capture_output([mpirun, "--version"])
        if installation.front_end == "preload":
            # A site's wrapper script prints the same version.
            own_banner = runtime.capture_output([installation.mpirun, "--version"])
            if VERSION.findall(banner)[:1] == VERSION.findall(own_banner)[:1]:
                return OtherMpi(mpirun, installation.host_description, loads_sluice=True)
            return OtherMpi(mpirun, f"not the one of {installation.host_description}")
        version = re.search(r"\(Open(?: MPI|RTE)\) (\S+)", banner)
        if not version:
            return OtherMpi(mpirun, "not Open MPI")
        name = f"Open MPI {version[1]}"
        ompi_info = shutil.which("ompi_info", path=Path(os.path.realpath(mpirun)).parent) or "ompi_info"
        lines = runtime.capture_output([ompi_info, "--parsable"]).splitlines()
    except ToolError as error:
        return OtherMpi(mpirun, name, has_failed=True, messages=str(error).splitlines()[:MAX_MESSAGE_LINES])
    messages = [line for line in lines if line.startswith(LOG_PREFIX)]
    is_listed = any(line.startswith("mca:io:sluice:") for line in lines)
    return OtherMpi(mpirun, name, loads_sluice=is_listed and not messages, messages=messages)
