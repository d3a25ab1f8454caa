"""Checks the names of the user's parameters. The library classifies them, as it does at run time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from .. import parameter_file
from ..installation import Runtime, ToolError
from ..parameter_file import VARIABLE_PREFIX
from ..probe import Probe
from .report import Report

# Open MPI reads both `name = value` and `--mca name value`.
SETTING_LINE = re.compile(rb"[ \t\f\v]*(?:--?mca[ \t]+([\w.-]+)[ \t]|([\w.-]+)[ \t\f\v]*=)")
IGNORED_LINE = re.compile(rb"\s*(#|//|/\*|\*|-x\b|$)")


def parse_parameter_names(path: Path, report: Report) -> Iterator[tuple[str, str]]:
    """Yields each parameter name in the file with its location."""
    try:
        text = parameter_file.read_file(path) or b""
    except (ToolError, OSError) as error:
        report.print_problem(str(error), "repair or remove the file")
        return
    if re.search(rb"(?m)^[^#\n]*\r|\r[^\n]", text):
        report.print_problem(
            f"{path} has CR in its line endings, which Open MPI treats as part of a value",
            "save it with Unix line endings (LF)",
        )
    for line_number, line in enumerate(
        re.sub(rb"(?ms)^\s*?/\*.*?\*/", replace_with_newlines, text).splitlines(), 1
    ):
        if setting := SETTING_LINE.match(line):
            yield (setting[1] or setting[2]).decode(), f"{path}, line {line_number}"
        elif not IGNORED_LINE.match(line):
            report.print_problem(
                f"{path}, line {line_number}: Open MPI cannot parse {ascii(line[:60])[1:]}",
                "write it as name = value, with plain spaces, and save the file without a byte order mark",
            )


def replace_with_newlines(comment: re.Match[bytes]) -> bytes:
    return b"\n" * comment[0].count(b"\n")


def check_settings(probe: Probe, user_runtime: Runtime, active_runtime: Runtime, report: Report) -> None:
    initial_problem_count = report.problem_count
    occurrences = [
        (name[len(VARIABLE_PREFIX) :], "the environment")
        for name in user_runtime.environment
        if name.startswith(VARIABLE_PREFIX)
    ]
    for path in parameter_file.list_files(probe.installation, user_runtime):
        occurrences += parse_parameter_names(path, report)
    output = probe.run(active_runtime, ["settings", *{name for name, _ in occurrences}])
    if output.failure:
        report.print_note(f"the names of the parameters were not checked: {output.failure}")
        return
    classes = {name: (name_class, suggestion) for name, name_class, suggestion in output.get_records("name")}
    for name, location in occurrences:
        name_class, suggestion = classes.get(name, ("valid", ""))
        if name_class == "mistyped":
            report.print_problem(f"{location}: there is no parameter {name}", f"did you mean {suggestion}?")
        elif name_class == "unknown":
            report.print_problem(
                f"{location}: there is no parameter {name}",
                "remove it; sluice info lists the valid parameters",
            )
        elif name_class == "stock":
            report.print_note(f"{location}: {name} belongs to stock ompio, and has no effect on this Sluice")
    if report.problem_count == initial_problem_count:
        report.print_ok("no mistyped parameter in the environment or the mca-params.conf files")
