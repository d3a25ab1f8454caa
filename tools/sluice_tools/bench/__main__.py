"""Runs `sluice bench`."""

from __future__ import annotations

import json
import os
import shlex
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ..command import run_subcommand
from ..installation import Installation, ToolError
from . import benchmarks, chart, results, table
from .implementations import Implementation, build_peer, enable_write_behind, get_built_in_implementations
from .job import Conditions
from .options import parse_options
from .progress import Progress
from .results import Json
from .series import Series


def run_rounds(all_series: Sequence[Series], options: Namespace) -> None:
    progress = Progress(
        sum(series.count_tasks_per_round() for series in all_series) * (options.repeats + options.memory)
    )
    try:
        for series in all_series:
            for round_index in range(options.repeats):
                series.measure_round(round_index, progress)
            if options.memory:
                series.measure_memory(progress)
            series.select_benchmarks(results.find_near_ties(series))
            progress.total += series.count_tasks_per_round() * options.rematches
            for round_index in range(options.rematches):
                series.measure_round(options.repeats + round_index, progress)
    finally:
        progress.clear()


def measure_all(
    options: Namespace, implementations: Sequence[Implementation], catalog: benchmarks.Catalog
) -> list[Series]:
    directory = options.directory.resolve()
    if not directory.is_dir() or not os.access(directory, os.W_OK | os.X_OK):
        raise ToolError(f"{options.directory} is not a writable directory")
    # A peer's program is built in the data directory, because every node can access that.
    with tempfile.TemporaryDirectory(prefix="sluice-bench.", dir=directory) as build_directory:
        implementations = [
            *implementations,
            *(build_peer(name, mpicc, mpirun, Path(build_directory)) for name, mpicc, mpirun in options.peer),
        ]
        all_series = [
            Series(
                implementations,
                catalog.benchmarks,
                Conditions(directory, options.scale, options.timeout, ranks, mode),
            )
            for ranks in options.ranks
            for mode in options.modes
        ]
        if not any(series.count_tasks_per_round() for series in all_series):
            reasons = "".join(f"\n  {group}: {reason}" for group, reason in catalog.unavailable.items())
            raise ToolError(
                f"the selected benchmarks, modes and implementations leave nothing to measure{reasons}"
            )
        run_rounds(all_series, options)
    return all_series


def render_results(document: Json, output_format: str | None) -> str:
    if output_format == "json":
        return json.dumps(document, indent=1)
    if output_format == "svg":
        return chart.render_chart(document)
    return table.render_tables(document, markdown=output_format == "markdown")


def render_saved_results(path: Path, output_format: str | None) -> str:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != results.FORMAT:
            raise ToolError(f"{path} has format {document['format']}, expected {results.FORMAT}")
        return render_results(document, output_format)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ToolError(f"{path} is not the output of sluice bench --json") from error


def render_catalog(catalog: benchmarks.Catalog) -> str:
    lines = [[benchmark.name, benchmark.group, benchmark.description] for benchmark in catalog.benchmarks]
    lines += [["-", group, f"skipped: {reason}"] for group, reason in catalog.unavailable.items()]
    return table.render_text_table(
        table.Table("Sizes are per rank, at scale 1.", [["benchmark", "group", "description"], *lines], 3)
    )


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    if options.load:
        print(render_saved_results(options.load, options.format))
        return 0
    installation = Installation.from_environment()
    available = get_built_in_implementations(installation, options.mpirun_args, options.sluice_args)
    sharedfp = {name for implementation in available for name in implementation.sharedfp or ()}
    catalog = benchmarks.filter_catalog(benchmarks.discover_benchmarks(installation, sharedfp), options.rows)
    benchmarks.remove_missing_applications(catalog, installation)
    if options.list:
        print(render_catalog(catalog))
        return 0
    implementations = [implementation for implementation in available if implementation.name in options.only]
    missing = {
        name: "not available in this MPI library"
        for name in options.only
        if all(name != implementation.name for implementation in implementations)
    }
    if options.write_behind:
        implementations = list(enable_write_behind(implementations))
    settings = {
        "sluice_version": installation.version,
        "command": shlex.join(["sluice", "bench", *arguments]),
        "repeats": options.repeats,
        "rematches": options.rematches,
        "skipped": {**catalog.unavailable, **missing},
    }
    document = results.build_document(measure_all(options, implementations, catalog), settings)
    print(render_results(document, options.format))
    if results.all_passed(document):
        return 0
    print(
        "sluice bench: Sluice failed a benchmark, or an implementation did not start"
        " or was not the one selected",
        file=sys.stderr,
    )
    return 1


run_subcommand("bench", main)
