"""The doctor's report: text that is printed as the checks run, or one JSON document at the end."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..command import escape_unprintable

FORMAT = 1


class Report:
    def __init__(self, is_json: bool) -> None:
        self.is_json = is_json
        self.problem_count = 0
        self.section = ""
        self.checks: list[dict[str, Any]] = []
        # The other keys of the JSON document.
        self.facts: dict[str, Any] = {
            "launcher": None,
            "ranks": 0,
            "hosts": [],
            "components": [],
            "logs": None,
        }

    def start_section(self, name: str, heading: str) -> None:
        self.section = name
        if not self.is_json:
            print(escape_unprintable(heading), flush=True)

    def print_line(self, label: str, text: str) -> None:
        if not self.is_json:
            print(f"  {label:9}{escape_unprintable(text)}", flush=True)

    def add_check(self, status: str, text: str, remedy: str = "", details: Sequence[str] = ()) -> None:
        self.checks.append(
            {
                "section": self.section,
                "status": status,
                "text": escape_unprintable(text),
                "remedy": escape_unprintable(remedy) or None,
                "details": [escape_unprintable(detail) for detail in details],
            }
        )
        self.print_line(status.upper() if remedy else status, text)

    def print_ok(self, text: str) -> None:
        self.add_check("ok", text)

    def print_note(self, text: str) -> None:
        self.add_check("note", text)

    def print_problem(self, text: str, remedy: str, details: Sequence[str] = ()) -> None:
        self.problem_count += 1
        self.add_check("problem", text, remedy, details)
        for detail in details:
            self.print_line("", f"| {detail}")
        self.print_line("", f"Remedy: {remedy}")

    def print_result(self) -> None:
        if self.is_json:
            document = {
                "format": FORMAT,
                "problem_count": self.problem_count,
                **self.facts,
                "checks": self.checks,
            }
            print(json.dumps(document, indent=1))
        else:
            print(f"Problems found: {self.problem_count}." if self.problem_count else "No problem found.")
