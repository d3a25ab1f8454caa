"""Runs sluice-probe under mpirun, and parses its output."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .installation import Installation, Runtime, ToolError
from .log_patterns import LOG_PREFIX

RECORD_PREFIX = "probe\t"
MAX_EXCERPT_LINES = 8
ONE_RANK = ("-n", "1")


@dataclass(frozen=True)
class ProbeOutput:
    lines: list[str]
    failure: str  # Describes a failure of the whole job; empty on success.

    def get_records(self, record_type: str) -> list[list[str]]:
        prefix = f"{RECORD_PREFIX}{record_type}\t"
        return [line[len(prefix) :].split("\t") for line in self.lines if line.startswith(prefix)]

    def get_values(self, record_type: str) -> dict[str, str]:
        return {fields[0]: " ".join(fields[1:]) for fields in self.get_records(record_type)}

    @property
    def version(self) -> str | None:
        """The version of Sluice that opened the file, or None for another implementation."""
        return self.get_values("info").get("sluice_version")

    @property
    def opened(self) -> bool:
        return self.get_values("check").get("open") == ""

    @property
    def messages(self) -> list[str]:
        """Sluice's log messages, without duplicates."""
        messages = (line[len(LOG_PREFIX) :] for line in self.lines if line.startswith(LOG_PREFIX))
        return list(dict.fromkeys(messages))

    @property
    def excerpt(self) -> list[str]:
        """The first lines of the MPI library's own output."""
        mpi_lines = [
            line
            for line in self.lines
            if line.strip("- ") and not line.startswith((RECORD_PREFIX, LOG_PREFIX))
        ]
        return mpi_lines[:MAX_EXCERPT_LINES]


@dataclass(frozen=True)
class Probe:
    installation: Installation
    timeout: float = 60
    launcher: Sequence[str] = ()  # With its options. The default is the mpirun that Sluice was built with.

    def get_program(self) -> str:
        program = self.installation.find_program("sluice-probe")
        if not program:
            raise ToolError(f"sluice-probe is missing from {self.installation.programs}: reinstall Sluice")
        return str(program)

    def run(
        self, runtime: Runtime, arguments: Sequence[str], placement: Sequence[str] = ONE_RANK
    ) -> ProbeOutput:
        launcher = self.launcher or [self.installation.mpirun]
        with runtime.start([*launcher, *placement, self.get_program(), *arguments]) as process:
            try:
                output = process.communicate(timeout=self.timeout)[0]
                failure = (
                    f"{launcher[0]} exited with status {process.returncode}" if process.returncode else ""
                )
            except subprocess.TimeoutExpired as expired:
                output, failure = expired.output or b"", f"the job timed out after {self.timeout:g} s"
        return ProbeOutput(output.decode(errors="backslashreplace").split("\n"), failure)

    def run_on_file(
        self, runtime: Runtime, action: str, parent: Path | None = None, placement: Sequence[str] = ONE_RANK
    ) -> ProbeOutput:
        with tempfile.TemporaryDirectory(prefix="sluice-probe.", dir=parent) as directory:
            return self.run(runtime, [action, str(Path(directory, "file"))], placement)
