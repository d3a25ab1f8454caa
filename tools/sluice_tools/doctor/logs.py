"""Reports the write logs that killed jobs have left in the directory."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from ..command import escape_unprintable, format_count
from ..installation import Runtime, ToolError
from ..probe import Probe, ProbeOutput
from .report import Report


def check_logs(probe: Probe, runtime: Runtime, directory: Path, report: Report) -> None:
    try:
        listing = runtime.capture_output([probe.get_program(), "logs", str(directory)])
    except ToolError as error:
        report.print_note(f"the directory was not searched for logs: {str(error).splitlines()[-1]}")
        return
    groups = ProbeOutput(listing.split("\n"), "").get_records("logs")
    report.facts["logs"] = []
    for hex_name, prefix, log_count, byte_count, state in groups:
        path = directory / os.fsdecode(bytes.fromhex(hex_name)) if hex_name else None
        report.facts["logs"].append(
            {
                "path": escape_unprintable(path) if path else None,
                "path_hex": os.fsencode(path).hex() if path else None,
                "prefix": prefix,
                "count": int(log_count),
                "bytes": int(byte_count),
                "state": state,
            }
        )
        size = f"{format_count(int(log_count), 'log')}, {int(byte_count):,} bytes"
        logs = f"{path.name if path else 'a deleted or renamed file'} ({prefix}*: {size})"
        remedy = (
            f"run sluice recover {shlex.quote(str(path))}"
            if path
            else "restore the file's name and run sluice recover, or remove the logs"
        )
        if state == "orphaned":
            report.print_problem(f"orphaned logs of {logs}", remedy)
        elif state == "in_use":
            report.print_note(f"a running job writes logs of {logs}")
        else:
            report.print_note(
                f"cannot verify the writer of the logs of {logs}: if its job has ended, {remedy}"
                " (for write-behind, on each of its nodes)"
            )
    if not groups:
        report.print_ok("no orphaned logs")
