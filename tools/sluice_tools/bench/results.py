"""Builds the results document, which --json prints and from which all other formats are rendered.

The keys and the status values are a stored format: --load reads the documents of earlier versions."""

from __future__ import annotations

import datetime
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from .benchmarks import FAMILIES, Benchmark
from .implementations import Implementation
from .series import PhaseResult, Series, get_phases

FORMAT = 1
TIE_FACTOR = 1.25  # On a loaded machine, a smaller difference may be noise.
Json = dict[str, Any]


def _summarize_phase(phase_result: PhaseResult) -> Json:
    if phase_result.failure:
        # This time is the only reference if all stock components produce wrong data. No ratio uses it.
        timing = {"wrong_seconds": phase_result.unverified_seconds} if phase_result.unverified_seconds else {}
        return {**phase_result.failure._asdict(), **timing}

    def aggregate(name: str) -> float:
        # Times use the minimum, because background load only adds time and may affect half of the samples.
        values: list[float] = [sample[name] for sample in phase_result.samples]
        return min(values) if name == "seconds" else median(values)

    summary: Json = {
        "status": "ok",
        "seconds": aggregate("seconds"),
        "samples": [sample["seconds"] for sample in phase_result.samples],
        "requests": round(aggregate("requests")),
        "bytes_sent": round(aggregate("sent")),
        "bytes_received": round(aggregate("received")),
        # Internode traffic is in both sums, whereas file server traffic is mostly in one of them.
        "bytes_between_hosts": round(min(aggregate("sent"), aggregate("received"))),
    }
    if phase_result.memory is not None:
        summary["extra_memory"] = phase_result.memory
    if aggregate("baseline"):
        summary["overlap"] = max(0.0, 1 - aggregate("seconds") / aggregate("baseline"))
    return summary


def _build_row(series: Series, benchmark: Benchmark, phase: str) -> Json:
    tasks = [
        (implementation, task)
        for implementation in series.implementations
        if (task := implementation.get_task(benchmark))
    ]
    phase_results = [
        (implementation, series.get_phase_result(implementation, task, phase))
        for implementation, task in tasks
    ]
    results = {
        implementation.name: _summarize_phase(phase_result) for implementation, phase_result in phase_results
    }

    def get_best_seconds(*roles: str) -> float | None:
        times = [
            results[implementation.name]["seconds"]
            for implementation, phase_result in phase_results
            if implementation.role in roles and not phase_result.failure
        ]
        return min(times, default=None)

    sluice, stock, posix = get_best_seconds("sluice"), get_best_seconds("stock"), get_best_seconds("plain")
    has_peer = any(implementation.role == "peer" for implementation, _ in tasks)
    fastest = get_best_seconds("stock", "peer") if has_peer else None
    return {
        "name": benchmark.name,
        "group": benchmark.group,
        "about": benchmark.description,
        "phase": phase,
        "bytes": next(
            (int(sample["bytes"]) for _, phase_result in phase_results for sample in phase_result.samples),
            None,
        ),
        "results": results,
        "speedup": stock / sluice if stock and sluice else None,
        "speedup_with_peers": fastest / sluice if fastest and sluice else None,
        "times_plain": sluice / posix if sluice and posix else None,
    }


def find_near_ties(series: Series) -> list[Benchmark]:
    def is_near_tie(benchmark: Benchmark, phase: str) -> bool:
        return 1 / TIE_FACTOR < (_build_row(series, benchmark, phase)["speedup"] or 0) < TIE_FACTOR

    mode = series.conditions.mode
    return [
        benchmark
        for benchmark in series.benchmarks
        if any(is_near_tie(benchmark, phase) for phase in get_phases(benchmark, mode))
    ]


def _compute_means(rows: Sequence[Json]) -> Json:
    """Returns the geometric mean, the minimum and the counts of the speedups of each group and family."""
    group_sets: dict[str, tuple[str, ...]] = {row["group"]: (row["group"],) for row in rows}
    group_sets.update(FAMILIES)
    means = {}
    for name, groups in group_sets.items():
        members = [row for row in rows if row["group"] in groups]
        if speedups := [row["speedup"] for row in members if row["speedup"]]:
            means[name] = {
                "speedup": geometric_mean(speedups),
                "least": min(speedups),
                "rows": len(speedups),
                "left_out": len(members) - len(speedups),
            }
            if with_peers := [row["speedup_with_peers"] for row in members if row["speedup_with_peers"]]:
                means[name]["speedup_with_peers"] = geometric_mean(with_peers)
    return means


def _build_run(series: Series) -> Json:
    mode = series.conditions.mode
    rows = [
        _build_row(series, benchmark, phase)
        for benchmark in series.benchmarks
        for phase in get_phases(benchmark, mode)
    ]
    return {
        "ranks": series.conditions.rank_count,
        "hosts": series.node_count,
        "mode": mode,
        "rows": rows,
        "means": _compute_means(rows),
    }


def _describe_implementation(implementation: Implementation, all_series: Sequence[Series]) -> Json:
    jobs = [job for series in all_series if (job := series.startup_results.get(implementation.name))]
    description: Json = {
        "name": implementation.name,
        "role": implementation.role,
        "started": all(job.ready for job in jobs),
    }
    for job in jobs[:1]:
        description["library"] = " ".join(job.library.split(",")[0].split())
        description["components"] = {
            key: value for key, value in job.hints.items() if key.startswith("sluice_")
        }
    return description


def _read_system_file(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def _describe_machine(directory: Path) -> Json:
    processor = re.search(r"^model name\s*: (.*)", _read_system_file("/proc/cpuinfo"), re.MULTILINE)
    mounts = {
        Path(columns[1]): columns[2]
        for columns in map(str.split, _read_system_file("/proc/mounts").splitlines())
    }
    return {
        "processor": processor.group(1) if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "kernel": f"{platform.system()} {platform.release()}",
        "file_system": next(
            (mounts[path] for path in (directory, *directory.parents) if path in mounts), "unknown"
        ),
    }


def build_document(all_series: Sequence[Series], settings: Json) -> Json:
    first_series = all_series[0]
    return {
        "format": FORMAT,
        "date": datetime.date.today().isoformat(),
        **settings,
        "scale": first_series.conditions.scale,
        "machine": _describe_machine(first_series.conditions.directory),
        "contenders": [
            _describe_implementation(implementation, all_series)
            for implementation in first_series.implementations
        ],
        "runs": [_build_run(series) for series in all_series],
    }


def iterate_failures(run: Json) -> Iterator[tuple[Json, str, Json]]:
    """Yields the row, the implementation's name and the result, for each result whose status is not "ok"."""
    for row in run["rows"]:
        yield from (
            (row, name, result) for name, result in row["results"].items() if result["status"] != "ok"
        )


def all_passed(results: Json) -> bool:
    """True if every implementation started and was the selected one, and Sluice and plain had no failure."""
    required_names = {
        implementation["name"]
        for implementation in results["contenders"]
        if implementation["role"] in ("sluice", "unbuffered", "plain")
    }
    return all(implementation["started"] for implementation in results["contenders"]) and not any(
        result["status"] == "misserved" or (name in required_names and result["status"] != "skipped")
        for run in results["runs"]
        for _, name, result in iterate_failures(run)
    )
