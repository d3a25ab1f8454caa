"""Locates Sluice and its MPI library, and starts MPI jobs with and without activation."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from pathlib import Path

COMPONENT_PATH = "OMPI_MCA_mca_base_component_path"
# A synonym for the same parameter. Activation sets this name, which takes precedence.
LONG_COMPONENT_PATH = "OMPI_MCA_opal_mca_base_component_path"

# These are variables rather than options, so that other launchers ignore them. The last two allow
# oversubscription in Open MPI 4 and 5, respectively.
PERMISSIVE_VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    # Without "slot", Open MPI 5.0 puts every rank on the first node.
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
}
NO_BINDING_VARIABLES = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}
STOP_TIMEOUT_SECONDS = 5

# The part of each variable that activates the preload front end or write-behind.
PRELOAD_AGENT = r"^\S*/exec-preloaded \S*/libsluice-(preload|write-behind)\.so ?"
PRELOAD_PATTERNS = {
    "LD_PRELOAD": r"[: ]?[^: ]*/libsluice-(preload|write-behind)\.so",
    "OMPI_MCA_orte_fork_agent": PRELOAD_AGENT,
    "PRTE_MCA_odls_base_exec_agent": PRELOAD_AGENT,
}


class ToolError(Exception):
    """An error that the user can correct. Only its message is printed, without a traceback."""


@dataclass(frozen=True)
class Runtime:
    """An environment, and the arguments to prepend to every command that runs in it."""

    environment: dict[str, str]
    prefix: list[str] = field(default_factory=list)

    def with_variables(self, variables: dict[str, str]) -> Runtime:
        return Runtime({**self.environment, **variables}, self.prefix)

    @contextmanager
    def start(self, command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
        """Runs a command with stdout and stderr in one pipe, and stops it when the context exits."""
        try:
            process = subprocess.Popen(
                [*self.prefix, *command],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise ToolError(f"cannot run {error.filename}: {error.strerror}") from error
        with process:
            try:
                yield process
            finally:
                _stop_process(process)

    def capture_output(self, command: Sequence[str]) -> str:
        with self.start(command) as process:
            text = process.communicate()[0].decode(errors="replace")
        if process.returncode != 0:
            raise ToolError(f"{command[0]} failed with status {process.returncode}\n{text}".rstrip())
        return text


def _stop_process(process: subprocess.Popen[bytes]) -> None:
    """Sends SIGTERM before SIGKILL, because only mpirun can stop the ranks on other nodes."""
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, signal_number)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=STOP_TIMEOUT_SECONDS)


def is_sluice_directory(directory: str) -> bool:
    """True if a component path with this directory activates some installation of Sluice."""
    return any(os.path.exists(f"{directory}/mca_{framework}_sluice.so") for framework in ("hook", "io"))


def get_inactive_runtime() -> Runtime:
    """Returns the caller's environment without the variables that activate Sluice."""
    activation_variables = (
        COMPONENT_PATH,
        LONG_COMPONENT_PATH,
        "OMPI_MCA_io",
        "PMIX_MCA_mca_base_component_path",
    )
    environment = {name: value for name, value in os.environ.items() if name not in activation_variables}
    for name, pattern in PRELOAD_PATTERNS.items():
        if remainder := re.sub(pattern, "", environment.pop(name, "")):
            environment[name] = remainder
    return Runtime({**PERMISSIVE_VARIABLES, **environment})


@dataclass(frozen=True)
class Installation:
    """The paths and versions that the `sluice` script exports. Each field is a SLUICE_ variable."""

    command: str
    components: str
    programs: str
    version: str
    front_end: str
    host_name: str
    host_version: str
    host_components: str
    host_settings: str
    mpirun: str
    ompi_info: str  # Empty unless the host is Open MPI.

    @classmethod
    def from_environment(cls) -> Installation:
        try:
            return cls(*(os.environ[f"SLUICE_{member.name.upper()}"] for member in fields(cls)))
        except KeyError as error:
            raise ToolError(f"{error.args[0]} is not set: run this through the sluice command") from error

    @property
    def host_description(self) -> str:
        return f"{self.host_name} {self.host_version}"

    def find_program(self, name: str) -> Path | None:
        """Returns None if the program was not built. In a build tree, shared objects are in .libs."""
        candidates = (Path(self.programs, name), Path(self.programs, ".libs", name))
        return next((path for path in candidates if path.exists()), None)

    def get_stock_runtime(self) -> Runtime:
        """Selects MPI without Sluice. The component path is always set, to override a parameter file."""
        directories = os.environ.get(LONG_COMPONENT_PATH, os.environ.get(COMPONENT_PATH, "")).split(":")
        other_directories = ":".join(
            directory for directory in directories if directory and not is_sluice_directory(directory)
        )
        return get_inactive_runtime().with_variables(
            {LONG_COMPONENT_PATH: other_directories or "SYSTEM_DEFAULT"}
        )

    def get_active_runtime(self) -> Runtime:
        """Uses `sluice run`, so that activation has a single implementation."""
        return Runtime(self.get_stock_runtime().environment, [self.command, "run"])

    def list_components(self, runtime: Runtime) -> dict[str, set[str]]:
        """Returns the component names that ompi_info lists, by framework, or would list for a plug-in."""
        names: dict[str, set[str]] = {}
        if self.front_end == "preload" and runtime.prefix:
            for path in Path(self.components).glob("mca_*.so"):
                _, framework, name = path.stem.split("_", 2)
                names.setdefault(framework, set()).add(name)
            return names
        if not self.ompi_info:
            return {"io": {"romio"}}
        for line in runtime.capture_output([self.ompi_info, "--parsable"]).splitlines():
            columns = line.split(":")
            if columns[0] == "mca" and columns[3:4] == ["version"]:
                names.setdefault(columns[1], set()).add(columns[2])
        return names
