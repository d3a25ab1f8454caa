"""Renders the profile as a short text summary."""

from __future__ import annotations

import re
import textwrap

from ..command import format_count
from .formatting import (
    format_bandwidth,
    format_components,
    format_duration,
    format_percentage,
    format_size,
    sort_operations_by_time,
)
from .records import DIRECTIONS, Json

MAX_FILE_COUNT = 5
MAX_OPERATION_COUNT = 4


def wrap_advice(text: str) -> str:
    """Keeps each piece of code on one line, so that it can be copied."""
    protected = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    wrapped = textwrap.fill(
        protected, 100, initial_indent="  > ", subsequent_indent="    ", break_on_hyphens=False
    )
    return wrapped.replace("\0", " ")


def format_direction(file: Json, direction: str) -> str:
    totals, requests = file[direction], file[direction]["requests"]
    line = (
        f"  {direction + 's:':8}{format_size(totals['bytes'])} at {format_bandwidth(totals)};"
        f" {format_count(totals['calls'], 'call')}"
    )
    if requests:
        line += f" made {format_count(requests['count'], 'file system request')}"
    if requests and file["stripe_size"] > 0:
        line += f", {format_percentage(requests['unaligned'], requests['count'])} not aligned to stripes"
    return line


def format_file(file: Json) -> list[str]:
    lines = [
        "",
        file["path"],
        f"  {file['client']}; {', '.join(format_components(file))}",
        *(format_direction(file, direction) for direction in DIRECTIONS if file[direction]["calls"]),
        f"  {'':15}{'total calls':>14}{'total bytes':>14}{'total time':>14}{'slowest rank':>15}",
    ]
    operations = sort_operations_by_time(file)
    for name, totals in operations[:MAX_OPERATION_COUNT]:
        size_text = format_size(totals["bytes"]) if totals["bytes"] else ""
        lines.append(
            f"  {name:15}{totals['calls']:>14,}{size_text:>14}"
            f"{format_duration(totals['seconds']):>14}{format_duration(totals['max_seconds']):>15}"
        )
    if omitted := operations[MAX_OPERATION_COUNT:]:
        lines.append(f"  ... and {format_count(len(omitted), 'function')} that took less time")
    rank_label = format_count(file["ranks_recorded"], "rank")
    total_seconds = sum(totals["seconds"] for totals in file["kinds"].values())
    lines.append(
        f"  {'all calls of ' + rank_label:43}{format_duration(total_seconds):>14}"
        f"{format_duration(file['seconds']):>15}"
    )
    phase_seconds, route = file["collective_seconds"], file["route"]["collective"]
    if phase_seconds["exchange"] + phase_seconds["io"]:
        lines += [
            f"  collective calls, slowest rank: {format_duration(phase_seconds['exchange'])}"
            f" exchange and waiting, {format_duration(phase_seconds['io'])} I/O",
            f"  collective data, total: {format_size(route['exchange'])} exchanged,"
            f" {format_size(route['direct'])} direct",
        ]
    return [*lines, *map(wrap_advice, file["advice"])]


def render_summary(document: Json) -> str:
    files = document["files"]
    lines = [
        f"Sluice profile: {format_count(len(files), 'file')},"
        f" {format_count(document['processes'], 'process')}."
        f" The slowest rank spent {format_duration(document['seconds'])} in MPI-IO,"
        f" of {format_duration(document['elapsed_seconds'])} since the first open.",
        *map(wrap_advice, document["advice"]),
    ]
    for file in files[:MAX_FILE_COUNT]:
        lines += format_file(file)
    if len(files) > MAX_FILE_COUNT:
        lines += [
            "",
            f"... and {format_count(len(files) - MAX_FILE_COUNT, 'file')} that took less time.",
        ]
    return "\n".join(lines)
