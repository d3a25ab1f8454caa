"""report.py SLUICE: tests the figures of `sluice profile --load`, on stored and on constructed records."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# The records and profile.json of a release that had none of the optional keys.
SAMPLE_DIRECTORY = Path(__file__).with_name("format1")
SECOND = 10**9


def load_profile(directory: Path) -> Json:
    subprocess.run([sys.argv[1], "profile", "--load", directory], check=True, stdout=subprocess.DEVNULL)
    document: Json = json.loads((directory / "profile.json").read_text())
    return document


def assert_contains(actual: Any, expected: Any, location: str) -> None:
    if isinstance(expected, dict):
        for key in expected.keys() - {"advice", "command"}:
            assert_contains(actual[key], expected[key], f"{location}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), (
            f"{location} has {len(actual)} elements; expected {len(expected)}"
        )
        for index, element in enumerate(expected):
            assert_contains(actual[index], element, f"{location}[{index}]")
    else:
        assert actual == expected, f"{location} is {actual}; expected {expected}"


def check_stored_records() -> None:
    document = load_profile(Path(shutil.copytree(SAMPLE_DIRECTORY, "stored")))
    assert_contains(document, json.loads((SAMPLE_DIRECTORY / "profile.json").read_text()), "profile")
    assert document["timeline"] is None and document["files"][0]["write"]["requests"] is None
    assert "not recorded" in Path("stored/profile.html").read_text()


def write_record(
    directory: Path, rank: int, cells: list[Any], start_seconds: int = 0, **series: list[int]
) -> None:
    """Each slot of the timeline is one second."""
    process = json.loads(next(SAMPLE_DIRECTORY.glob("*.record")).read_text())
    timeline: Json = {"start_ns": (10**9 + start_seconds) * SECOND, "slot_ns": SECOND}
    timeline |= {name: series.get(name, []) for name in ("read", "write", "other", "worker")}
    process |= {"rank": rank, "timeline": timeline, "files": [{**process["files"][0], "cells": cells}]}
    directory.mkdir(exist_ok=True)
    (directory / f"rank{rank}.node.1.1.record").write_text(json.dumps(process))


def check_bandwidth_and_timeline() -> None:
    directory = Path("two_ranks")
    write_record(
        directory, 0, [["write", 1024, 2, 3000, SECOND], ["sync", 0, 1, 0, SECOND]], write=[1000, 0, 500]
    )
    write_record(
        directory,
        1,
        [
            ["write", 1024, 1, 1000, SECOND],
            ["iread", 64, 1, 100, SECOND],
            ["worker_io", 64, 1, 100, 3 * SECOND],
        ],
        3,
        read=[250],
    )
    document = load_profile(directory)
    file, rows = document["files"][0], document["timeline"]["rows"]
    assert (file["write"]["bytes_per_second"], file["read"]["bytes_per_second"]) == (4000 / 2, 100 / 4)
    assert (file["kinds"]["write"]["seconds"], file["kinds"]["write"]["max_seconds"]) == (2, 1)
    assert document["timeline"]["seconds"] == 4
    assert rows[0]["write"] == [1] * 32 + [0] * 32 + [0.5] * 32 + [0] * 32
    assert rows[1]["read"] == [0] * 96 + [0.25] * 32


def check_bounded_size() -> None:
    directory = Path("many_ranks")
    for rank in range(320):
        write_record(directory, rank, [["write", 1, 1, 1, 1]], write=[1000 * (rank % 2)] * 256)
    rows = load_profile(directory)["timeline"]["rows"]
    assert [(row["first_rank"], row["last_rank"]) for row in rows] == [
        (rank, rank + 9) for rank in range(0, 320, 10)
    ]
    assert all(row["write"] == [0.5] * 128 for row in rows)
    assert (directory / "profile.html").stat().st_size < 100_000


check_stored_records()
check_bandwidth_and_timeline()
check_bounded_size()
