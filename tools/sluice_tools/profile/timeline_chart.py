"""Renders the timeline of profile.json as HTML, with one inline SVG for each row."""

from __future__ import annotations

import math
from collections import defaultdict

from .formatting import format_duration
from .records import Json
from .timeline import COLUMN_COUNT, SERIES

LABELS = {
    "write": "write",
    "read": "read",
    "other": "open, close, sync and other calls",
    "worker": "worker thread",
}
OPACITY_LEVEL_COUNT = 5
TICK_COUNT = 4


def render_row(row: Json) -> str:
    """A cell has the color of its longest series. One path draws all cells of one color and opacity."""
    paths: dict[tuple[str, int], str] = defaultdict(str)
    for column in range(COLUMN_COUNT):
        fractions = {name: row[name][column] for name in SERIES}
        if level := math.ceil(min(sum(fractions.values()), 1) * OPACITY_LEVEL_COUNT):
            paths[max(fractions, key=fractions.__getitem__), level] += f"M{column} 0h1v1h-1z"
    shapes = "".join(
        f'<path class="{name}" opacity="{level / OPACITY_LEVEL_COUNT:g}" d="{path}"/>'
        for (name, level), path in paths.items()
    )
    ranks = "&ndash;".join(map(str, dict.fromkeys((row["first_rank"], row["last_rank"]))))
    return (
        f'<small>{ranks}</small><svg viewBox="0 0 {COLUMN_COUNT} 1" preserveAspectRatio="none">{shapes}</svg>'
    )


def render_timeline(timeline: Json | None) -> str:
    if not timeline:
        return ""
    ticks = "".join(
        f"<small>{format_duration(timeline['seconds'] * index / TICK_COUNT)}</small>"
        for index in range(TICK_COUNT + 1)
    )
    legend = "".join(
        f'<span class="legend"><i class="{name}"></i>{label}</span>'
        for name, label in LABELS.items()
        if any(any(row[name]) for row in timeline["rows"])
    )
    return (
        '<section><h3>Timeline by rank, from the first open to the last call</h3><div class="timeline">'
        + "\n".join(map(render_row, timeline["rows"]))
        + f'<span></span><div class="ticks">{ticks}</div></div>{legend}'
        '<span class="legend">A stronger color is a larger share of the interval.</span></section>'
    )
