"""Renders the results document as tables, in plain text or Markdown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from .results import Json, iterate_failures

MODE_TITLES = {
    "new": "new files",
    "overwrite": "overwriting",
    "sync": "with MPI_File_sync",
    "cold": "reading from a cold cache",
}
FAMILY_TITLES = {"mpi": "all MPI benchmarks", "clients": "all clients", "applications": "all applications"}
RATIO_TITLES = {"speedup": "speedup", "speedup_with_peers": "with peers", "times_plain": "x plain"}
LEGEND = {
    "speedup": "speedup: the time of the faster stock component with verified data, divided by Sluice's.",
    "with peers": "with peers: the same for the fastest of the stock components and the peers.",
    "plain": "plain: the fastest POSIX system calls that transfer the same number of bytes.",
    "x plain": "x plain: Sluice's time divided by that of plain.",
}


class Table(NamedTuple):
    """lines[0] is the header. The first text_column_count columns contain text, and the rest numbers."""

    title: str
    lines: list[list[str]]
    text_column_count: int = 2


def format_number(value: float) -> str:
    """Uses two decimals below 10, one below 100 and none above, and never an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def format_ratio(value: float | None) -> str:
    return f"{format_number(value)}x" if value else "-"


def _format_optional_ratio(key: str, values: Json) -> str:
    return format_ratio(values.get(key))


def _format_count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def format_run_title(run: Json) -> str:
    ranks, nodes = _format_count(run["ranks"], "rank"), _format_count(run["hosts"], "node")
    return f"{ranks} on {nodes}, {MODE_TITLES[run['mode']]}"


def _format_mebibytes(size: float) -> str:
    return format_number(size / 2**20)


# Maps each result key to the title of its table and the function that formats its values.
METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "seconds": ("Time in ms", lambda seconds: format_number(seconds * 1000)),
    "overlap": (
        "Fraction of a single rank's write that overlaps with computation",
        lambda fraction: f"{fraction:.0%}",
    ),
    "requests": (
        "Read and write calls of all ranks, those on MPI's sockets included",
        lambda count: f"{count:,}",
    ),
    "bytes_between_hosts": ("MiB between nodes", _format_mebibytes),
    "extra_memory": ("Peak extra memory of one rank, in MiB", _format_mebibytes),
}


def _format_result(metric: str, name: str, row: Json) -> str:
    result = row["results"].get(name, {"status": "-"})
    format_value = METRICS[metric][1]
    if f"wrong_{metric}" in result:
        return f"wrong ({format_value(result[f'wrong_{metric}'])})"
    return format_value(result[metric]) if metric in result else str(result["status"])


def _build_metric_table(metric: str, run: Json, names: Sequence[str]) -> Table:
    rows = [
        row
        for row in run["rows"]
        if any(metric in result or metric == "seconds" for result in row["results"].values())
    ]
    columns: dict[str, Callable[[Json], str]] = {
        "benchmark": itemgetter("name"),
        "phase": itemgetter("phase"),
    }
    if metric == "seconds":
        columns["MiB"] = lambda row: _format_mebibytes(row["bytes"]) if row["bytes"] else "-"
    columns.update({name: partial(_format_result, metric, name) for name in names})
    for key, title in RATIO_TITLES.items():
        if metric == "seconds" and any(row.get(key) for row in rows):
            columns[title] = partial(_format_optional_ratio, key)
    body = [[format_value(row) for format_value in columns.values()] for row in rows]
    return Table(f"{METRICS[metric][0]}: {format_run_title(run)}", [list(columns), *body])


def _build_means_table(run: Json) -> Table:
    lines = [["group", "geometric mean", "min", "results", "excluded", "with peers"]]
    for name, mean in run["means"].items():
        ratios = (format_ratio(mean["speedup"]), format_ratio(mean["least"]))
        counts = (str(mean["rows"]), str(mean["left_out"]))
        with_peers = _format_optional_ratio("speedup_with_peers", mean)
        lines.append([FAMILY_TITLES.get(name, name), *ratios, *counts, with_peers])
    if not any("speedup_with_peers" in mean for mean in run["means"].values()):
        lines = [line[:-1] for line in lines]
    return Table(f"Speedup: {format_run_title(run)}", lines, text_column_count=1)


def _build_failures_table(run: Json) -> Table:
    """Lists each cause once, because one cause often fails both phases and many benchmarks."""
    causes: dict[tuple[str, str, str], dict[str, None]] = {}
    for row, name, result in iterate_failures(run):
        cause = (name, result["status"], result["detail"].removeprefix("in the write: "))
        causes.setdefault(cause, {})[row["name"]] = None
    lines = [
        [name, status, f"{', '.join(benchmark_names)}: {reason}"]
        for (name, status, reason), benchmark_names in causes.items()
    ]
    return Table(
        f"Excluded results: {format_run_title(run)}",
        [["implementation", "status", "benchmarks and cause"], *lines],
        text_column_count=3,
    )


def _build_tables(results: Json) -> Iterator[Table]:
    names = [implementation["name"] for implementation in results["contenders"]]
    for run in results["runs"]:
        traffic = ("requests", "bytes_between_hosts") if run["hosts"] > 1 else ()
        for metric in ("seconds", "overlap", *traffic, "extra_memory"):
            yield _build_metric_table(metric, run, names)
        yield _build_failures_table(run)
        yield _build_means_table(run)


def describe_setup(results: Json) -> str:
    machine, repeats, tie_repeats = results["machine"], results["repeats"], results.get("rematches")
    best = f"best of {repeats}" + (f" ({repeats + tie_repeats} near a tie)" if tie_repeats else "")
    return (
        f"{machine['processor']}, {_format_count(machine['cores'], 'core')}, {machine['kernel']}, "
        f"{machine['file_system']}; scale {results['scale']:g}, {best}, open and close included."
    )


def _format_preamble(results: Json, tables: Sequence[Table]) -> Iterator[str]:
    yield f"{results['command']} (Sluice {results['sluice_version']}, {results['date']})"
    yield describe_setup(results)
    for implementation in results["contenders"]:
        if implementation.get("library") and implementation["role"] != "plain":
            parts = [
                f"{key.removeprefix('sluice_')} {value}"
                for key, value in implementation["components"].items()
            ]
            yield f"{implementation['name']}: {', '.join([implementation['library'], *parts])}."
    yield from (text for column, text in LEGEND.items() if any(column in table.lines[0] for table in tables))
    yield from (f"Skipped {name}: {reason}." for name, reason in results["skipped"].items())


def _pad_cells(table: Table) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*table.lines)]
    return [
        [
            cell.ljust(width) if i < table.text_column_count else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(line, widths))
        ]
        for line in table.lines
    ]


def render_text_table(table: Table) -> str:
    return "\n".join([table.title, *("  ".join(line).rstrip() for line in _pad_cells(table))])


def _render_markdown_table(table: Table) -> str:
    separator = ["---" if i < table.text_column_count else "--:" for i in range(len(table.lines[0]))]
    lines = [
        [cell.replace("|", "\\|") for cell in line] for line in (table.lines[0], separator, *table.lines[1:])
    ]
    return "\n".join([f"**{table.title}**", "", *(f"| {' | '.join(line)} |" for line in lines)])


def render_tables(results: Json, markdown: bool) -> str:
    tables = [table for table in _build_tables(results) if len(table.lines) > 1]
    preamble = "\n".join(f"- {line}" if markdown else line for line in _format_preamble(results, tables))
    return "\n\n".join([preamble, *map(_render_markdown_table if markdown else render_text_table, tables)])
