"""Renders the profile as one self-contained HTML page without scripts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

from ..command import format_count
from .formatting import (
    format_alignment_unit,
    format_bandwidth,
    format_components,
    format_duration,
    format_percentage,
    format_size,
    sort_operations_by_time,
)
from .records import DIRECTIONS, Json
from .timeline_chart import render_timeline

MAX_FILE_COUNT = 40
SERIES_CLASSES = ("first", "second")
COLUMN_PIXELS = 120
CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_bar(values: Sequence[float], total: float) -> str:
    parts = (
        f'<i class="{css_class}" style="width:{value / total:.1%}"></i>'
        for css_class, value in zip(SERIES_CLASSES, values)
        if value > 0
    )
    return f'<div class="bar">{"".join(parts)}</div>'


def render_legend(labels: Sequence[str]) -> str:
    return "".join(
        f'<span class="legend"><i class="{css_class}"></i>{label}</span>'
        for css_class, label in zip(SERIES_CLASSES, labels)
    )


def render_table(headings: Sequence[str], rows: Sequence[Sequence[str]], css_class: str) -> str:
    """All texts must already be escaped as HTML."""
    lines = ["<th>".join(["<tr>", *headings]), *("<td>".join(["<tr>", *row]) for row in rows)]
    return "\n".join([f'<div class="scroll"><table class="{css_class}">', *lines, "</table></div>"])


def render_time_table(headings: Sequence[str], rows: Sequence[tuple[Sequence[str], float]]) -> str:
    """Each row has its cells and a time, which becomes the last cell and a bar."""
    max_seconds = max((seconds for _, seconds in rows), default=0)
    cells = [[*row, format_duration(seconds), render_bar([seconds], max_seconds)] for row, seconds in rows]
    return render_table([*headings, ""], cells, "bars")


def format_bytes(byte_count: int) -> str:
    return format_size(byte_count) if byte_count else ""


def format_traffic(totals: Json) -> list[str]:
    return [format_bytes(totals["bytes_written"]), format_bytes(totals["bytes_read"])]


def format_requests(requests: Json | None) -> list[str]:
    if not requests or not requests["count"]:
        return ["0" if requests else "not recorded", "", "", ""]
    return [
        f"{requests['count']:,}",
        format_size(requests["bytes"] / requests["count"]),
        *(format_percentage(requests[key], requests["count"]) for key in ("unaligned", "mapped")),
    ]


def render_directions(file: Json) -> str:
    headings = ["all ranks", "bytes", "bandwidth", "MPI calls", "file system requests", "mean request"]
    headings += [f"not aligned to {format_alignment_unit(file)}", "mapped"]
    rows = [
        [
            f"{direction}s",
            format_size(totals["bytes"]),
            format_bandwidth(totals),
            f"{totals['calls']:,}",
            *format_requests(totals["requests"]),
        ]
        for direction in DIRECTIONS
        if (totals := file[direction])["calls"]
    ]
    return render_table(headings, rows, "directions") if rows else '<p class="muted">No reads or writes.</p>'


def abbreviate_count(count: int) -> str:
    scale, unit = next(
        (s, u) for s, u in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if count >= s * 0.9995
    )
    return f"{count / scale:.3g}{unit}"


def render_histogram(sizes: Sequence[Json]) -> str:
    call_types = ("independent", "collective")
    calls = {row["from_bytes"]: [row[call_type]["calls"] for call_type in call_types] for row in sizes}
    max_call_count = max(map(sum, calls.values()))
    bin_starts = [0] * (0 in calls) + [
        4**exponent for exponent in range(16) if 4**exponent <= max(*calls, 4**10)
    ]
    columns = []
    for start in bin_starts:
        counts = calls.get(start, [])
        parts = "".join(
            f'<i class="{css_class}" style="height:{COLUMN_PIXELS * count / max_call_count:.1f}px"></i>'
            for css_class, count in zip(SERIES_CLASSES, counts)
            if count
        )
        label = format_size(start).replace(" ", "").replace("iB", "")
        columns.append(
            f'<div><div class="column">{abbreviate_count(sum(counts)) if counts else ""}{parts}</div>'
            f"<small>{label}</small></div>"
        )
    note = '<span class="legend">Each label is the lower bound of its bin.</span>'
    return f'<div class="columns">{"".join(columns)}</div>{render_legend(call_types)}{note}'


def render_breakdown(title: str, parts: dict[str, float], format_value: Callable[[float], str]) -> str:
    if not any(parts.values()):
        return ""
    labels = [f"{name}: {format_value(value)}" for name, value in parts.items()]
    bar = render_bar(list(parts.values()), sum(parts.values()))
    return f'<div class="breakdown">{title}{bar}{render_legend(labels)}</div>'


def render_routes(file: Json) -> str:
    phase_seconds, route = file["collective_seconds"], file["route"]
    return (
        render_breakdown(
            "Time in collective calls, slowest rank",
            {"I/O": phase_seconds["io"], "exchange and waiting": phase_seconds["exchange"]},
            format_duration,
        )
        + render_breakdown(
            "Collective reads and writes, all ranks",
            {name: route["collective"][name] for name in ("direct", "exchange")},
            format_size,
        )
        + render_breakdown("Nonblocking reads and writes, all ranks", route["nonblocking"], format_size)
    ) or '<p class="muted">No collective or nonblocking access: all I/O was independent and blocking.</p>'


def render_advice(texts: Sequence[str]) -> str:
    paragraphs = (re.sub("`([^`]*)`", r"<code>\1</code>", escape(text)) for text in texts)
    return "".join(f'<p class="advice">{paragraph}</p>' for paragraph in paragraphs)


def render_file_section(index: int, file: Json) -> str:
    attributes = [
        file["client"],
        f"{format_count(file['ranks_recorded'], 'rank')} on {format_count(file['hosts'], 'node')}",
        *format_components(file),
    ]
    operations = [
        (
            [
                escape(name),
                f"{totals['calls']:,}",
                format_bytes(totals["bytes"]),
                format_duration(totals["seconds"]),
            ],
            totals["max_seconds"],
        )
        for name, totals in sort_operations_by_time(file)
    ]
    ranks = [
        (
            [
                f"{rank['rank']} <small>{escape(rank['host'])}</small>",
                f"{rank['calls']:,}",
                *format_traffic(rank),
            ],
            rank["seconds"],
        )
        for rank in file["slowest_ranks"]
    ]
    charts = {
        "Time by operation": render_time_table(
            ["call", "total calls", "total bytes", "total time", "slowest rank"], operations
        ),
        "Slowest ranks": render_time_table(["rank", "calls", "written", "read", "time"], ranks),
        **{
            f"{direction.capitalize()} calls by size": render_histogram(file[direction]["sizes"])
            for direction in DIRECTIONS
            if file[direction]["sizes"]
        },
        "I/O path": render_routes(file),
    }
    return (
        f'<section id="file{index}"><h2><code>{escape(file["path"])}</code></h2>'
        + "".join(f'<span class="chip">{escape(attribute)}</span>' for attribute in attributes)
        + render_advice(file["advice"])
        + render_directions(file)
        + '<div class="charts">'
        + "".join(f"<div><h3>{title}</h3>{chart}</div>" for title, chart in charts.items())
        + "</div></section>"
    )


def render_overview(files: Sequence[Json]) -> str:
    rows = [
        (
            [
                f'<a href="#file{index}"><code>{escape(file["path"])}</code></a>',
                f"{sum(operation['calls'] for operation in file['kinds'].values()):,}",
                *format_traffic(file),
            ],
            file["seconds"],
        )
        for index, file in enumerate(files[:MAX_FILE_COUNT])
    ]
    omitted_note = (
        f'<p class="muted">profile.json has {len(files) - MAX_FILE_COUNT:,} more.</p>'
        if len(files) > MAX_FILE_COUNT
        else ""
    )
    table = render_time_table(["file", "total calls", "total written", "total read", "slowest rank"], rows)
    return f"<section><h3>Files</h3>{table}{omitted_note}</section>"


def describe_transfer(verb: str, totals: Json) -> str:
    return f"{verb} by all ranks" + (f"<br>at {format_bandwidth(totals)}" if totals["bytes"] else "")


def render_totals(document: Json) -> str:
    elapsed = format_duration(document["elapsed_seconds"])
    figures = {
        f"in MPI-IO on the slowest rank, of {elapsed}": format_duration(document["seconds"]),
        **{
            describe_transfer(verb, totals): format_size(totals["bytes"])
            for verb, totals in (("written", document["write"]), ("read", document["read"]))
        },
        f"on {format_count(document['hosts'], 'node')}": format_count(document["processes"], "process"),
    }
    return "".join(
        f'<div class="tile"><b>{value}</b><span class="muted">{label}</span></div>'
        for label, value in figures.items()
    )


def render_page(document: Json) -> str:
    files = document["files"]
    sections = "\n".join(
        render_file_section(index, file) for index, file in enumerate(files[:MAX_FILE_COUNT])
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">
<title>Sluice profile</title>
<style>
{Path(__file__).with_name("page.css").read_text()}</style>
<h1>Sluice profile</h1>
<p class="muted"><code>{escape(document["command"] or "")}</code></p>
<div class="tiles">{render_totals(document)}</div>
{render_advice(document["advice"])}
{render_timeline(document["timeline"])}
{render_overview(files) if len(files) > 1 else ""}
{sections}
<footer>Every call is counted. The times of calls in quick succession are estimates, from a sample.
The run is measured from its first open. A total is a sum over the ranks. Bandwidth is the bytes of all ranks,
divided by the time of the slowest in those calls.</footer>
</html>
"""
