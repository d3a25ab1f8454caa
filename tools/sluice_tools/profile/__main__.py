"""Runs `sluice profile`."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import TextIO

from ..command import escape_unprintable, run_subcommand
from ..installation import Installation, ToolError
from . import advice, page, records, summary

REPORT_NAMES = ("profile.json", "profile.html")


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sluice profile",
        usage="%(prog)s [-o DIR] [--write-behind] COMMAND [ARG...]\n       %(prog)s --load DIR",
        description="Runs COMMAND with Sluice active, and shows what its MPI-IO did: a summary on"
        " standard error, and profile.json and profile.html in DIR.",
        epilog="Exit status: that of COMMAND if it fails; otherwise 0, or 2 if there is no profile.",
    )
    directory_options = parser.add_mutually_exclusive_group()
    directory_options.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("sluice-profile"),
        metavar="DIR",
        help="a directory that every node can write to; an earlier profile there is replaced (sluice-profile)",
    )
    directory_options.add_argument(
        "--load", type=Path, metavar="DIR", help="show the records of a run with --mca io_ompio_profile DIR"
    )
    parser.add_argument("--write-behind", action="store_true", help="as for sluice run")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if bool(options.command) == bool(options.load):
        parser.error("expected either a command, as in: sluice profile mpirun -np 2 ./app, or --load DIR")
    if options.load and options.write_behind:
        parser.error("--write-behind applies to a command, not to --load")
    return options


def write_reports(directory: Path, command: str | None, stream: TextIO) -> None:
    document = records.load_profile(directory)
    document["command"] = command
    advice.add_advice(document)
    for name, text in zip(REPORT_NAMES, (json.dumps(document, indent=1) + "\n", page.render_page(document))):
        (directory / name).write_text(text, encoding="utf-8")
    # The files come first, because the reader of a pipe may close it early.
    print(summary.render_summary(document), file=stream)
    print(
        f"\nDetails are in {escape_unprintable(directory / REPORT_NAMES[1])} and {REPORT_NAMES[0]}.",
        file=stream,
    )


def run_profiled(command: list[str], directory: Path, run_options: list[str]) -> int:
    """Runs `command` on the caller's terminal. Forwards signals, so that a report follows an interrupt."""
    directory.mkdir(parents=True, exist_ok=True)
    for stale_path in [*records.list_record_paths(directory), *(directory / name for name in REPORT_NAMES)]:
        stale_path.unlink(missing_ok=True)
    environment = {**os.environ, "OMPI_MCA_io_sluice_profile": str(directory.resolve())}
    arguments = [Installation.from_environment().command, "run", *run_options, "--", *command]
    process = subprocess.Popen(arguments, env=environment, close_fds=False)

    def forward_signal(signal_number: int, _: object) -> None:
        # A terminal already sends SIGINT to the command, and after a second one mpirun exits without cleanup.
        if signal_number != signal.SIGINT or not any(map(os.isatty, range(3))):
            process.send_signal(signal_number)

    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(signal_number, forward_signal)
    status = process.wait()
    return status if status >= 0 else 128 - status


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    if options.load:
        write_reports(options.load, None, sys.stdout)
        return 0
    # This check comes first, so that a mistyped command does not delete the previous profile.
    if not shutil.which(options.command[0]):
        print(f"sluice profile: {escape_unprintable(options.command[0])}: no such command", file=sys.stderr)
        return 127
    status = run_profiled(options.command, options.output, ["--write-behind"] * options.write_behind)
    try:
        write_reports(options.output, escape_unprintable(shlex.join(options.command)), sys.stderr)
    except (ToolError, OSError) as error:
        print(f"sluice profile: {error}", file=sys.stderr)
        return status or 2
    return status


run_subcommand("profile", main)
