"""Runs one mpirun job of the benchmark program, and handles its success, failure or timeout."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..installation import NO_BINDING_VARIABLES, STOP_TIMEOUT_SECONDS, Runtime
from . import events
from .implementations import Implementation, JobKey

# The patterns that find the cause in the output of a failed job, most specific first.
ERROR_PATTERNS = (
    r"Signal: .*",
    r"\w*Error: .*",
    r"(?i).*\b(error|fail|cannot|unable|not found).*",
    r".*\w.*",
)


@dataclass(frozen=True)
class Conditions:
    directory: Path
    scale: float
    timeout: int
    rank_count: int
    mode: str
    sample_memory: bool = False


class Step(NamedTuple):
    base_name: str
    phase: str


class Failure(NamedTuple):
    status: str
    detail: str


@dataclass
class JobResult:
    node_count: int = 0
    library: str = ""
    hints: dict[str, str] = field(default_factory=dict)
    ready: bool = False
    done: bool = False
    samples: dict[Step, dict[str, float]] = field(default_factory=dict)
    current_step: Step | None = None
    failure: Failure | None = None
    error: str = ""
    output: list[str] = field(default_factory=list)


def _check_implementation(implementation: Implementation, job_result: JobResult) -> Failure | None:
    opened_by_sluice = "sluice_version" in job_result.hints
    if "--write-behind" in implementation.runtime.prefix and job_result.hints.get("sluice_write_behind") != "true":
        return Failure("misserved", "the file has no write-behind")
    if opened_by_sluice == bool(implementation.runtime.prefix):
        return None
    return Failure(
        "misserved", "Sluice opened the file" if opened_by_sluice else "Sluice did not open the file"
    )


def _check_job_layout(job_key: JobKey, rank_count: int, fields: dict[str, str]) -> Failure | None:
    if int(fields["ranks"]) != rank_count:
        return Failure(
            "failed",
            f"the job has {fields['ranks']} ranks, expected {rank_count}: mpirun may belong to another MPI",
        )
    if job_key.sharedfp == "sm" and int(fields["nodes"]) > 1:
        return Failure("skipped", "sharedfp sm requires a single node")
    return None


def _extract_error(output: Sequence[str], status: int | None) -> str:
    matches = (re.search(pattern, line) for pattern in ERROR_PATTERNS for line in output)
    return next((match.group().strip() for match in matches if match), f"the job exited with status {status}")


@dataclass(frozen=True)
class Job:
    implementation: Implementation
    job_key: JobKey
    conditions: Conditions
    on_step: Callable[[Step], None]

    @property
    def _rank_count(self) -> int:
        return 1 if self.job_key.single_rank else self.conditions.rank_count

    def _get_runtime(self) -> Runtime:
        variables = dict(NO_BINDING_VARIABLES) if self.job_key.single_rank else {}
        if self.job_key.sharedfp:
            variables["OMPI_MCA_sharedfp"] = self.job_key.sharedfp
        return self.implementation.runtime.with_variables(variables)

    def _build_command(self, directory: str, requests: Sequence[str]) -> list[str]:
        conditions = self.conditions
        options = [
            "-d",
            directory,
            "-s",
            repr(conditions.scale),
            "-m",
            conditions.mode,
            "-t",
            str(conditions.timeout),
        ]
        options += ["-p"] * (self.implementation.role == "plain") + ["-w"] * conditions.sample_memory
        return [
            *self.implementation.mpirun,
            "-n",
            str(self._rank_count),
            *self.job_key.program,
            *options,
            *requests,
        ]

    def _handle_event(self, job_result: JobResult, kind: str, fields: dict[str, str]) -> Failure | None:
        if kind == "output":
            job_result.output.append(fields["text"])
        elif kind == "job":
            job_result.node_count, job_result.library = int(fields["nodes"]), fields["library"]
            return _check_job_layout(self.job_key, self._rank_count, fields)
        elif kind == "hint":
            job_result.hints.update(fields)
        elif kind == "ready":
            failure = _check_implementation(self.implementation, job_result)
            job_result.ready = failure is None
            return failure
        elif kind == "begin":
            job_result.current_step = Step(fields["benchmark"], fields["phase"])
            self.on_step(job_result.current_step)
        elif kind == "end" and job_result.current_step:
            job_result.samples[job_result.current_step] = {
                name: float(value) for name, value in fields.items()
            }
            job_result.current_step = None
            job_result.output.clear()
        elif kind == "done":
            job_result.done = True
        elif kind == "timeout":
            return Failure("timeout", f"timed out after {self.conditions.timeout} s")
        elif kind == "error":
            # Reading continues, because rank 0's "begin" event may arrive after another rank's error.
            job_result.error = job_result.error or fields["detail"]
        return None

    def _monitor_process(self, process: subprocess.Popen[bytes]) -> JobResult:
        assert process.stdout
        job_result = JobResult()
        for event in events.read_events(process.stdout, self.conditions.timeout):
            job_result.failure = self._handle_event(job_result, *event)
            if job_result.failure:
                return job_result
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_TIMEOUT_SECONDS)
        if process.returncode != 0 or not job_result.done:
            job_result.failure = Failure(
                "failed", job_result.error or _extract_error(job_result.output, process.returncode)
            )
        return job_result

    def run(self, requests: Sequence[str]) -> JobResult:
        """Each job uses a temporary directory, so that auxiliary files are removed even after a crash."""
        with tempfile.TemporaryDirectory(prefix="sluice-bench.", dir=self.conditions.directory) as directory:
            with self._get_runtime().start(self._build_command(directory, requests)) as process:
                return self._monitor_process(process)
