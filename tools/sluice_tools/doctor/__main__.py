"""Runs `sluice doctor`."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
from pathlib import Path

from ..command import escape_unprintable, run_subcommand
from ..installation import PERMISSIVE_VARIABLES, Installation, Runtime, ToolError
from ..other_mpi import find_mpirun, find_other_mpi
from ..probe import Probe
from . import component_path, file_checks, logs, settings
from .launcher import get_placement
from .report import Report


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sluice doctor",
        description="Checks MPI, your settings and a directory, and gives a remedy for each problem.",
        epilog="Exit status: 0 no problem; 1 problems were found; 2 the checks could not run.",
    )
    add_argument = parser.add_argument
    add_argument(
        "directory", nargs="?", type=Path, default=Path("."), metavar="DIR", help="the directory to check (.)"
    )
    add_argument(
        "-n",
        "--ranks",
        type=int,
        metavar="N",
        help="number of ranks in the test job (2 on each node of the job)",
    )
    add_argument(
        "--launcher",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="starts every job, as in --launcher='srun --mpi=pmix' (the mpirun in PATH)",
    )
    add_argument(
        "--mpirun-args",
        type=shlex.split,
        default=[],
        metavar="ARGS",
        help="mpirun arguments for the test job, as in --mpirun-args='--host a,b'",
    )
    add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="timeout of each test job (60)")
    add_argument("--json", action="store_true", help="print the report as one JSON document")
    options = parser.parse_args(arguments)
    if options.launcher and not shutil.which(options.launcher[0]):
        parser.error(f"--launcher: {escape_unprintable(options.launcher[0])}: no such command")
    if (options.ranks is not None and options.ranks < 1) or not 0 < options.timeout < 1e6:
        parser.error("--ranks and --timeout must be positive")
    return options


def check_host(
    installation: Installation, user_runtime: Runtime, active_runtime: Runtime, report: Report
) -> str:
    """Returns the mpirun in PATH, or the one that Sluice was built with if that cannot run its programs."""
    build_description = f"Sluice {installation.version} was built for {installation.host_description}"
    other_mpi = find_other_mpi(installation, active_runtime)
    if not other_mpi:
        if mpirun := find_mpirun():
            report.print_ok(f"{build_description}, whose mpirun is in PATH")
        else:
            report.print_note(f"there is no mpirun in PATH; Sluice was built with {installation.mpirun}")
        return mpirun or installation.mpirun
    text = f"under sluice run, the mpirun in PATH is {other_mpi.describe()}"
    if other_mpi.loads_sluice:
        report.print_ok(text)
    else:
        host_directory = Path(installation.mpirun).parent
        remedy = f"put {host_directory} first in PATH, or build Sluice for the MPI that you use"
        report.print_problem(text, remedy, other_mpi.messages)
    inactive_mpi = find_other_mpi(installation, user_runtime)
    if inactive_mpi and inactive_mpi.has_failed and not other_mpi.has_failed:
        remedy = "correct the component path; if sluice enable wrote it, run that again"
        report.print_problem(
            f"without sluice run, it is {inactive_mpi.describe()}", remedy, inactive_mpi.messages
        )
    report.print_note(f"{build_description}, whose mpirun is {installation.mpirun}")
    return other_mpi.mpirun if other_mpi.loads_sluice else installation.mpirun


def check_selection(probe: Probe, user_runtime: Runtime, directory: Path | None, report: Report) -> None:
    """The launcher may start the rank on another node, which sees `directory` but not this node's TMPDIR."""
    launcher = shlex.join(probe.launcher)
    output = probe.run_on_file(user_runtime, "identify", directory)
    if output.version:
        report.print_ok(f"a plain {launcher} uses Sluice {output.version}")
    elif output.opened:
        remedy = "use sluice enable once" if probe.installation.front_end == "mca" else "use sluice env"
        report.print_note(f"a plain {launcher} uses stock MPI-IO: put sluice run before it, or {remedy}")
    else:
        report.print_problem(
            f"a plain {launcher} cannot open a file",
            "correct the error above; if Sluice has moved since sluice enable, run that again",
            [*output.get_values("check").values(), *output.excerpt] or [output.failure],
        )


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    installation = Installation.from_environment()
    directory = options.directory.resolve()
    if not directory.is_dir():
        raise ToolError(f"{escape_unprintable(options.directory)} is not a directory")
    is_writable = os.access(directory, os.W_OK | os.X_OK)
    user_runtime = Runtime({**PERMISSIVE_VARIABLES, **os.environ})
    active_runtime = Runtime(user_runtime.environment, [installation.command, "run"])
    report = Report(options.json)
    report.facts.update(
        version=installation.version,
        front_end=installation.front_end,
        mpi=installation.host_description,
        directory=escape_unprintable(directory),
    )

    report.start_section("mpi", installation.host_name)
    launcher = options.launcher or [check_host(installation, user_runtime, active_runtime, report)]
    probe = Probe(installation, options.timeout, launcher)
    check_selection(probe, user_runtime, directory if is_writable else None, report)
    if installation.front_end == "mca":
        component_path.check_component_path(installation, user_runtime, report)
    report.start_section("settings", "Settings")
    settings.check_settings(probe, user_runtime, active_runtime, report)
    report.start_section("logs", f"Logs in {directory}")
    logs.check_logs(probe, user_runtime, directory, report)

    placement = [
        *options.mpirun_args,
        *get_placement([*launcher, *options.mpirun_args], bool(installation.ompi_info), options.ranks),
    ]
    report.facts["launcher"] = [escape_unprintable(word) for word in (*launcher, *placement)]
    report.start_section("job", f"Test job in {directory}, with {shlex.join([*launcher, *placement])}")
    if is_writable:
        file_checks.check_directory(probe, active_runtime, directory, placement, report)
    else:
        report.print_problem(
            "the directory is not writable", "specify a writable directory on the same file system"
        )
    report.print_result()
    return 1 if report.problem_count else 0


run_subcommand("doctor", main)
