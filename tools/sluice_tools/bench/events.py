"""Parses the benchmark program's events: tab-separated lines of "@bench", a kind and name=value fields."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Iterator
from typing import IO, NamedTuple

EVENT_PREFIX = "@bench\t"


class Event(NamedTuple):
    """A line without EVENT_PREFIX has the kind "output" and the field "text"."""

    kind: str
    fields: dict[str, str]


def parse_event(line: str) -> Event:
    _, prefix, rest = line.partition(EVENT_PREFIX)
    if not prefix:
        return Event("output", {"text": line})
    kind, *pairs = rest.rstrip().split("\t")
    return Event(kind, {name: value for name, _, value in (pair.partition("=") for pair in pairs)})


def read_events(pipe: IO[bytes], timeout: float) -> Iterator[Event]:
    """Ends with a "timeout" event if the program emits no event for `timeout` seconds."""
    deadline = time.monotonic() + timeout
    partial_line = b""
    while (remaining_seconds := deadline - time.monotonic()) > 0 and select.select(
        [pipe], [], [], remaining_seconds
    )[0]:
        chunk = os.read(pipe.fileno(), 1 << 16)
        if not chunk:
            return
        *lines, partial_line = (partial_line + chunk).split(b"\n")
        for line in lines:
            event = parse_event(line.decode(errors="replace"))
            if event.kind != "output":
                deadline = time.monotonic() + timeout
            yield event
    yield Event("timeout", {})
