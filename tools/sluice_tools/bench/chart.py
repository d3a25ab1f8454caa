"""Renders the results document as an SVG chart of speedups, with a panel for each run."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from html import escape

from ..installation import ToolError
from .results import Json
from .table import describe_setup, format_ratio, format_run_title

WIDTH, LEFT_MARGIN, RIGHT_MARGIN, TEXT_MARGIN = 860, 170, 70, 16
BAR_HEIGHT, ROW_HEIGHT, HEADER_HEIGHT, FOOTER_HEIGHT = 10, 26, 62, 14
COLORS = {"write": "#0b62a4", "read": "#e08a1e"}
LABEL_COLOR, GRID_COLOR = "#555", "#ddd"


def _render_text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'


def _render_rect(x: float, y: float, width: float, height: float, color: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{color}"/>'


class Axis:
    """A logarithmic axis, so that speedups of 2 and 0.5 are equally far from 1."""

    def __init__(self, speedups: Sequence[float]) -> None:
        low, high = math.floor(math.log2(min(*speedups, 1))), math.ceil(math.log2(max(*speedups, 2)))
        self.powers = range(low, high + 1)

    def get_x(self, speedup: float) -> float:
        return LEFT_MARGIN + (WIDTH - LEFT_MARGIN - RIGHT_MARGIN) * (math.log2(speedup) - self.powers[0]) / (
            len(self.powers) - 1
        )


def _get_benchmark_names(run: Json) -> list[str]:
    return list(dict.fromkeys(row["name"] for row in run["rows"] if row["speedup"]))


def _render_bars(run: Json, axis: Axis, top: float) -> Iterator[str]:
    names = _get_benchmark_names(run)
    for index, name in enumerate(names):
        yield _render_text(
            LEFT_MARGIN - 10, top + index * ROW_HEIGHT + BAR_HEIGHT + 5, name, 'text-anchor="end"'
        )
    for row in run["rows"]:
        if speedup := row["speedup"]:
            y = top + names.index(row["name"]) * ROW_HEIGHT + (BAR_HEIGHT + 1) * (row["phase"] == "read")
            start, end = sorted((axis.get_x(1), axis.get_x(speedup)))
            yield _render_rect(start, y, max(end - start, 1), BAR_HEIGHT, COLORS[row["phase"]])
            yield _render_text(
                end + 4, y + BAR_HEIGHT - 1, format_ratio(speedup), f'font-size="10" fill="{LABEL_COLOR}"'
            )


def _render_panel(run: Json, axis: Axis, top: float) -> Iterator[str]:
    mean = (
        f"; geometric mean of the MPI benchmarks {format_ratio(run['means']['mpi']['speedup'])}"
        if "mpi" in run["means"]
        else ""
    )
    yield _render_text(TEXT_MARGIN, top + 26, format_run_title(run) + mean, 'font-weight="bold"')
    for power in axis.powers:
        x = axis.get_x(2.0**power)
        yield _render_rect(
            x - 0.5,
            top + HEADER_HEIGHT - 8,
            1,
            len(_get_benchmark_names(run)) * ROW_HEIGHT + 8,
            GRID_COLOR if power else LABEL_COLOR,
        )
        yield _render_text(
            x, top + HEADER_HEIGHT - 13, f"{2.0**power:g}x", f'text-anchor="middle" fill="{LABEL_COLOR}"'
        )
    yield from _render_bars(run, axis, top + HEADER_HEIGHT)


def _render_heading(results: Json) -> Iterator[str]:
    yield _render_text(
        TEXT_MARGIN,
        26,
        "Sluice's speedup over the faster stock component",
        'font-size="16" font-weight="bold"',
    )
    yield _render_text(TEXT_MARGIN, 44, describe_setup(results), f'font-size="11" fill="{LABEL_COLOR}"')
    for index, (phase, color) in enumerate(COLORS.items()):
        x = WIDTH - 150 + 70 * index
        yield _render_rect(x, 17, BAR_HEIGHT, BAR_HEIGHT, color) + _render_text(x + BAR_HEIGHT + 5, 26, phase)


def render_chart(results: Json) -> str:
    runs = [run for run in results["runs"] if _get_benchmark_names(run)]
    if not runs:
        raise ToolError(
            "there is no speedup to chart: --svg needs times for Sluice and for a stock component"
        )
    axis = Axis([row["speedup"] for run in runs for row in run["rows"] if row["speedup"]])
    shapes, height = list(_render_heading(results)), 48
    for run in runs:
        shapes += _render_panel(run, axis, height)
        height += HEADER_HEIGHT + len(_get_benchmark_names(run)) * ROW_HEIGHT + FOOTER_HEIGHT
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
            f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
            _render_rect(0, 0, WIDTH, height, "#fff"),
            *shapes,
            "</svg>",
        ]
    )
