"""A one-line progress bar, which is shown only if stderr is a terminal."""

from __future__ import annotations

import shutil
import sys

BAR_WIDTH = 20
CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, total: int) -> None:
        self.total, self.done = max(total, 1), 0

    def update(self, done: int, label: str) -> None:
        self.done = done
        bar = "#" * (BAR_WIDTH * done // self.total)
        self._write_line(
            f"[{bar:.<{BAR_WIDTH}}] {done}/{self.total}  {label}"[: shutil.get_terminal_size().columns - 1]
        )

    def clear(self) -> None:
        self._write_line("")

    @staticmethod
    def _write_line(line: str) -> None:
        if sys.stderr.isatty():
            print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
