"""Signal handling, error reporting and output escaping for all subcommands."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from .installation import ToolError


def escape_unprintable(text: str | os.PathLike[str]) -> str:
    """Escapes control characters and invalid UTF-8, so that a name cannot send commands to a terminal."""
    decoded = os.fsencode(text).decode(errors="backslashreplace")
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in decoded)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def run_subcommand(name: str, main: Callable[[list[str]], int]) -> NoReturn:
    """Exits with the status that `main` returns, or with 2 if it raises ToolError or OSError."""
    # SystemExit unwinds the stack, which stops the MPI job and removes its files.
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(main(sys.argv[1:]))
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except (ToolError, OSError) as error:
        print(f"sluice {name}: {error}", file=sys.stderr)
        sys.exit(2)
