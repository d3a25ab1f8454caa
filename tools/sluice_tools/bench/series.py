"""Measures every implementation on every benchmark, under one set of conditions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .benchmarks import Benchmark
from .implementations import Implementation, JobKey, Task
from .job import Conditions, Failure, Job, JobResult, Step
from .progress import Progress

# The phases that each mode affects. Only those are reported.
MODES = {"new": ("write", "read"), "overwrite": ("write",), "sync": ("write",), "cold": ("read",)}
VERIFICATION_ERRORS = {
    "write": "the file's contents or size differ from those expected",
    "read": "the data read differs from the data written",
}


@dataclass
class PhaseResult:
    """The results of one implementation for one phase of one task. A failure invalidates all samples."""

    samples: list[dict[str, float]] = field(default_factory=list)
    memory: int | None = None
    failure: Failure | None = None
    unverified_seconds: float | None = None


def get_phases(benchmark: Benchmark, mode: str) -> list[str]:
    return [
        phase for phase in MODES[mode] if (benchmark.writable if phase == "write" else benchmark.readable)
    ]


class Series:
    def __init__(
        self,
        implementations: Sequence[Implementation],
        benchmarks: Sequence[Benchmark],
        conditions: Conditions,
    ) -> None:
        self.implementations, self.conditions = implementations, conditions
        self.benchmarks = [benchmark for benchmark in benchmarks if get_phases(benchmark, conditions.mode)]
        self.node_count = 1
        # One job result per implementation, preferably of a job that reached the "ready" event.
        self.startup_results: dict[str, JobResult] = {}
        self._phase_results: dict[tuple[str, Task, str], PhaseResult] = defaultdict(PhaseResult)
        self.select_benchmarks(self.benchmarks)

    def select_benchmarks(self, benchmarks: Sequence[Benchmark]) -> None:
        """Sets the benchmarks of the following rounds."""
        # Maps each implementation's tasks to whether they include the read phase.
        self._tasks: dict[str, dict[Task, bool]] = {
            implementation.name: {} for implementation in self.implementations
        }
        for implementation in self.implementations:
            for benchmark in benchmarks:
                if task := implementation.get_task(benchmark):
                    tasks = self._tasks[implementation.name]
                    tasks[task] = tasks.get(task, False) or "read" in get_phases(
                        benchmark, self.conditions.mode
                    )

    def get_phase_result(self, implementation: Implementation, task: Task, phase: str) -> PhaseResult:
        return self._phase_results[implementation.name, task, phase]

    def count_tasks_per_round(self) -> int:
        return sum(map(len, self._tasks.values()))

    def measure_round(self, round_index: int, progress: Progress) -> None:
        """Interleaves the implementations' jobs and rotates their order each round, to cancel out drift."""
        first_index = round_index % len(self.implementations)
        order = [*self.implementations[first_index:], *self.implementations[:first_index]]
        jobs: dict[tuple[int, int], list[Task]] = defaultdict(list)
        for position, implementation in enumerate(order):
            job_indices: dict[JobKey, int] = {}
            for task in self._tasks[implementation.name]:
                jobs[job_indices.setdefault(task.job_key, len(job_indices)), position].append(task)
        for (_, position), tasks in sorted(jobs.items()):
            self._run_tasks(order[position], tasks, self.conditions, progress)

    def measure_memory(self, progress: Progress) -> None:
        """Runs one untimed job per benchmark: sampling perturbs times, and buffers could be reused."""
        for implementation in self.implementations:
            for task in self._tasks[implementation.name]:
                self._run_tasks(
                    implementation, [task], replace(self.conditions, sample_memory=True), progress
                )

    def _get_request(self, implementation: Implementation, task: Task) -> str | None:
        """Returns the program argument for `task`, or None. A phase that has failed is not retried."""
        needs_read = (
            self._tasks[implementation.name][task]
            and not self.get_phase_result(implementation, task, "read").failure
        )
        if self.get_phase_result(implementation, task, "write").failure or not (
            needs_read or "write" in MODES[self.conditions.mode]
        ):
            return None
        return task.base_name if needs_read else f"{task.base_name}:write"

    def _run_tasks(
        self, implementation: Implementation, tasks: list[Task], conditions: Conditions, progress: Progress
    ) -> None:
        """After a crash or a hang, starts a new job for the remaining tasks."""
        remaining = {task: request for task in tasks if (request := self._get_request(implementation, task))}
        final_count = progress.done + len(tasks)

        def on_step(step: Step) -> None:
            label = (
                f"{conditions.rank_count} ranks, {conditions.mode}:"
                f" {implementation.name} {step.base_name} {step.phase}"
            )
            progress.update(min(final_count, progress.done + (step.phase == "write")), label)

        while remaining:
            job_result = Job(implementation, tasks[0].job_key, conditions, on_step).run(
                list(remaining.values())
            )
            self._record_startup(implementation, job_result)
            for task in self._record_results(
                implementation, list(remaining), job_result, conditions.sample_memory
            ):
                del remaining[task]
        progress.done = final_count

    def _record_startup(self, implementation: Implementation, job_result: JobResult) -> None:
        self.node_count = max(self.node_count, job_result.node_count)
        previous = self.startup_results.get(implementation.name)
        if not (job_result.failure and job_result.failure.status == "skipped") and not (
            previous and previous.ready
        ):
            self.startup_results[implementation.name] = job_result

    def _record_results(
        self, implementation: Implementation, tasks: list[Task], job_result: JobResult, is_memory_round: bool
    ) -> list[Task]:
        """Returns the tasks that completed or failed. There is always at least one."""
        job_key = tasks[0].job_key
        for step, sample in job_result.samples.items():
            phase_result = self.get_phase_result(implementation, Task(job_key, step.base_name), step.phase)
            if not sample["verified"]:
                phase_result.unverified_seconds = sample["seconds"]
                self._record_failure(
                    implementation,
                    Task(job_key, step.base_name),
                    step.phase,
                    Failure("wrong", VERIFICATION_ERRORS[step.phase]),
                )
            elif is_memory_round:
                phase_result.memory = int(sample["memory"])
            else:
                phase_result.samples.append(sample)
        # A failure between phases or at exit is attributed to the preceding phase.
        started_steps = [*job_result.samples, *filter(None, [job_result.current_step])]
        if job_result.failure:
            for step in started_steps[-1:] or [Step(task.base_name, "write") for task in tasks]:
                self._record_failure(
                    implementation, Task(job_key, step.base_name), step.phase, job_result.failure
                )
        return [task for task in tasks if not started_steps or Step(task.base_name, "write") in started_steps]

    def _record_failure(
        self, implementation: Implementation, task: Task, phase: str, failure: Failure
    ) -> None:
        self.get_phase_result(implementation, task, phase).failure = failure
        if phase == "write":
            self.get_phase_result(implementation, task, "read").failure = failure._replace(
                detail=f"in the write: {failure.detail}"
            )
