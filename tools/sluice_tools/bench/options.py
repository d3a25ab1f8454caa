"""The command line of `sluice bench`."""

from __future__ import annotations

import argparse
import math
import re
import shlex
from collections.abc import Callable, Collection
from pathlib import Path

from .implementations import BUILT_IN_NAMES
from .results import TIE_FACTOR
from .series import MODES

DESCRIPTION = """\
Times Sluice, stock ompio and ROMIO side by side, with POSIX system calls ("plain") as a reference.
Each benchmark writes a file and reads it back. Times include open and close, and every byte is verified."""
EPILOG = """\
examples:
  sluice bench /scratch/me --ranks 2,4 --modes new,sync
  sluice bench --rows 'interleaved-*,mesh' --only sluice --scale 0.2
  sluice bench --peer mpich mpicc.mpich mpirun.mpich --json >results.json
  sluice bench --load results.json --svg >chart.svg

exit status:
  0  Sluice passed every benchmark; failures of other implementations are only reported
  1  Sluice failed, or an implementation did not start, or was not the one that opened its files
  2  the command line or the setup is invalid"""


# argparse prints a converter's name in its error message, so these are named after the type, like int.
def positive_int(text: str) -> int:
    if not 0 < int(text) < 2**30:
        raise ValueError(text)
    return int(text)


def nonnegative_int(text: str) -> int:
    return int(text) and positive_int(text)


def positive_int_list(text: str) -> list[int]:
    return [positive_int(item) for item in text.split(",")]


def positive_float(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def argument_list(text: str) -> list[str]:
    return shlex.split(text)


def name_list(text: str) -> list[str]:
    return text.split(",")


def _make_subset_parser(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse_subset(text: str) -> list[str]:
        if unknown := [name for name in name_list(text) if name not in choices]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not one of {', '.join(choices)}")
        return name_list(text)

    return parse_subset


def _add_benchmark_options(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument_group("benchmarks (a LIST is comma-separated)").add_argument
    add_argument(
        "-n",
        "--ranks",
        type=positive_int_list,
        default=[2],
        metavar="LIST",
        help="numbers of ranks (default: 2)",
    )
    add_argument(
        "--rows",
        type=name_list,
        default=[],
        metavar="LIST",
        help="benchmark names, wildcards, groups, mpi, clients or applications; ^NAME excludes (default: all)",
    )
    add_argument(
        "--modes",
        type=_make_subset_parser(MODES),
        default=["new"],
        metavar="LIST",
        help="new files, overwrite, sync (MPI_File_sync before close), cold (cache); default: new",
    )
    add_argument(
        "--scale",
        type=positive_float,
        default=1.0,
        metavar="X",
        help="multiplies every benchmark's size (default: 1)",
    )
    add_argument(
        "--repeats", type=positive_int, default=3, metavar="N", help="times are the best of N (default: 3)"
    )
    add_argument(
        "--rematches",
        type=nonnegative_int,
        default=0,
        metavar="N",
        help=f"N more repeats of each benchmark whose speedup is within a factor of {TIE_FACTOR} of 1",
    )
    add_argument("--memory", action="store_true", help="also measure peak extra memory, in a separate round")
    add_argument(
        "--timeout",
        type=positive_int,
        metavar="SECONDS",
        help="for one phase of a benchmark (default: 60, more above scale 1)",
    )


def _add_implementation_options(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument_group("implementations").add_argument
    add_argument(
        "--only",
        type=_make_subset_parser(BUILT_IN_NAMES),
        default=BUILT_IN_NAMES,
        metavar="LIST",
        help=f"a subset of {', '.join(BUILT_IN_NAMES)}",
    )
    add_argument(
        "--peer",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "MPICC", "MPIRUN"),
        help="add another MPI, whose compiler supports C23; both commands may include options; can be repeated",
    )
    add_argument(
        "--mpirun-args",
        type=argument_list,
        default=[],
        metavar="'ARGS'",
        help="arguments for mpirun, except a peer's",
    )
    add_argument(
        "--sluice-args",
        type=argument_list,
        default=[],
        metavar="'ARGS'",
        help="arguments for Sluice's mpirun only",
    )
    add_argument(
        "--write-behind", action="store_true", help="run Sluice with write-behind, and as unbuffered without it"
    )


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output (default: tables of text)")
    formats = group.add_mutually_exclusive_group()
    for name, help_text in (
        ("json", "all measurements"),
        ("markdown", "the tables"),
        ("svg", "a chart of the speedups"),
    ):
        formats.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=help_text)
    group.add_argument(
        "--load", type=Path, metavar="FILE", help="measure nothing: show the results of a --json run"
    )
    group.add_argument("--list", action="store_true", help="measure nothing: list the benchmarks")


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "sluice bench",
        "%(prog)s [DIR] [OPTION...]",
        DESCRIPTION,
        EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "directory",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="directory for the data files, accessible from every node (default: .)",
    )
    for add_group in (_add_benchmark_options, _add_implementation_options, _add_output_options):
        add_group(parser)
    options = parser.parse_args(arguments)
    reserved_names = {*BUILT_IN_NAMES, "unbuffered", "benchmark", "phase", "MiB", "speedup"}
    for name, _, _ in options.peer:
        if name in reserved_names or not re.fullmatch(r"\w[\w.+-]*", name):
            parser.error(
                f"invalid peer name '{name}': expected one word that is not reserved or already in use"
            )
        reserved_names.add(name)
    options.timeout = options.timeout or min(math.ceil(60 * max(1, options.scale)), 2**30)
    return options
