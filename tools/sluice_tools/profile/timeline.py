"""Merges the ranks' timelines (written by ompi/profile/timeline.c) into a grid of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

SERIES = ("write", "read", "other", "worker")
MAX_ROW_COUNT = 32
COLUMN_COUNT = 128


def get_end_ns(timeline: dict[str, Any]) -> int:
    return int(timeline["start_ns"]) + int(timeline["slot_ns"]) * max(len(timeline[name]) for name in SERIES)


def add_slots(columns: list[float], slots: Sequence[int], offset: float, slot_width: float) -> None:
    """Adds each slot to the columns that it overlaps. `offset` and `slot_width` are in columns."""
    for index, thousandths in enumerate(slots):
        if thousandths > 0:
            start, end = offset + index * slot_width, offset + (index + 1) * slot_width
            for column in range(int(start), min(int(end) + 1, COLUMN_COUNT)):
                columns[column] += (min(end, column + 1) - max(start, column)) * thousandths / 1000


def merge_timelines(processes: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """Each row has, for each series, the mean fraction of each column that its ranks spent in calls."""
    timelines = [
        (int(process["rank"]), process["timeline"]) for process in processes if "timeline" in process
    ]
    if not timelines:
        return None
    start_ns = min(int(timeline["start_ns"]) for _, timeline in timelines)
    column_ns = max(max(get_end_ns(timeline) for _, timeline in timelines) - start_ns, 1) / COLUMN_COUNT
    ranks = sorted({rank for rank, _ in timelines})
    group_size = -(-len(ranks) // MAX_ROW_COUNT)
    groups = [ranks[index : index + group_size] for index in range(0, len(ranks), group_size)]
    sums = [{name: [0.0] * COLUMN_COUNT for name in SERIES} for _ in groups]
    sums_by_rank = {rank: group_sums for group, group_sums in zip(groups, sums) for rank in group}
    for rank, timeline in timelines:
        offset = (int(timeline["start_ns"]) - start_ns) / column_ns
        for name in SERIES:
            add_slots(sums_by_rank[rank][name], timeline[name], offset, int(timeline["slot_ns"]) / column_ns)
    return {
        "seconds": column_ns * COLUMN_COUNT / 1e9,
        "rows": [
            {
                "first_rank": group[0],
                "last_rank": group[-1],
                **{
                    name: [float(f"{value / len(group):.3g}") for value in group_sums[name]]
                    for name in SERIES
                },
            }
            for group, group_sums in zip(groups, sums)
        ],
    }
