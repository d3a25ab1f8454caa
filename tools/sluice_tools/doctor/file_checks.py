"""Runs a test job in the directory, and reports the selected components, the warnings and each check."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .. import log_patterns
from ..command import escape_unprintable, format_count
from ..installation import Runtime
from ..log_patterns import FRAMEWORKS, SELECTION
from ..parameter_file import VARIABLE_PREFIX
from ..probe import Probe, ProbeOutput
from .report import Report

MAX_NODE_NAMES = 16

# For each check of sluice-probe: its description, and the remedy if it fails.
CHECKS = {
    "open": (
        "open a new file",
        "use a directory that every node can write to, and extend or remove any fs, fbtl, fcoll"
        " or sharedfp list",
    ),
    "data": (
        "write interleaved data collectively, and read it back on another rank",
        "check the free space and your quota; if the data differ, try --mca fs_ufs_lock_algorithm 3",
    ),
    "shared": (
        "write at the shared file pointer, without losing a record",
        "choose another of the components above, with --mca sharedfp NAME",
    ),
    "locks": (
        "take a file lock that excludes the other ranks",
        "mount Lustre with flock, or NFS without nolock and local_lock; until then, avoid atomic mode"
        " and sharedfp lockedfile",
    ),
    "close": ("close and delete the file", "check the free space, your quota and the file server"),
}


def report_components(output: ProbeOutput, report: Report) -> None:
    selections = [match.groups() for match in map(SELECTION.fullmatch, output.messages) if match]
    for framework, name, result in sorted(selections, key=lambda groups: FRAMEWORKS.index(groups[0])):
        # The component with the highest priority can still fail to open, so the info key is authoritative.
        is_chosen = output.get_values("info").get(f"sluice_{framework}") == name
        if not result.startswith(log_patterns.SELECTED_PREFIX):
            report.facts["components"].append(
                {
                    "framework": framework,
                    "name": name,
                    "chosen": is_chosen,
                    "result": escape_unprintable(result),
                }
            )
            report.print_line("chosen" if is_chosen else "", f"{framework:9}{name:14}{result}")


def report_warnings(output: ProbeOutput, report: Report) -> None:
    for message in output.messages:
        text, _, suggestion = message.partition(log_patterns.SUGGESTION_SEPARATOR)
        remedy = next(
            (remedy for prefix, remedy in log_patterns.REMEDIES.items() if message.startswith(prefix)), None
        )
        if message.startswith(log_patterns.UNKNOWN_PARAMETER_PREFIX) or SELECTION.fullmatch(message):
            continue
        if suggestion or remedy:
            report.print_problem(text, remedy or f"did you mean {suggestion}")
        else:
            report.print_note(message)


def report_nodes(output: ProbeOutput, report: Report) -> bool:
    """Returns False if the processes did not form one job."""
    ranks = output.get_records("rank")
    if not ranks:
        return True
    nodes = list(dict.fromkeys(escape_unprintable(node) for _, node in ranks))
    report.facts.update(ranks=len(ranks), hosts=nodes)
    if (job_count := sum(rank == "0" for rank, _ in ranks)) > 1:
        report.print_problem(
            f"the launcher started {job_count} separate jobs instead of one",
            "use the launcher of this MPI library; give srun the --mpi option that the library needs",
        )
        return False
    names = ", ".join(nodes[:MAX_NODE_NAMES]) + (", ... (--json lists all)" if nodes[MAX_NODE_NAMES:] else "")
    report.print_ok(f"{format_count(len(ranks), 'rank')} on {format_count(len(nodes), 'node')}: {names}")
    if len(nodes) == 1:
        report.print_note(
            "locks and cache coherence between nodes were not checked: run sluice doctor inside a job of"
            " several nodes, or with --mpirun-args='--host a,b'"
        )
    return True


def describe_lock_check(rank_count: int, node_count: int) -> str:
    if rank_count == 1:
        return "take a file lock"
    return f"{CHECKS['locks'][0]}, {f'on {node_count} nodes' if node_count > 1 else 'within one node'}"


def check_directory(
    probe: Probe, active_runtime: Runtime, directory: Path, placement: Sequence[str], report: Report
) -> None:
    parameters = ["io_ompio_verbose_info_parsing", *(f"{framework}_base_verbose" for framework in FRAMEWORKS)]
    verbose_runtime = active_runtime.with_variables({VARIABLE_PREFIX + name: "1" for name in parameters})
    output = probe.run_on_file(verbose_runtime, "check", directory, placement)
    if not report_nodes(output, report):
        return
    if output.version:
        report.print_ok(f"under sluice run, Sluice {output.version} is selected")
    elif output.opened:
        report.print_problem(
            "even under sluice run, another MPI-IO is selected",
            "unset OMPI_MCA_io, and remove io from mpirun's arguments and from mca-params.conf",
        )
    report_components(output, report)
    report_warnings(output, report)
    results = output.get_values("check")
    for check_name, (description, remedy) in CHECKS.items():
        if results.get(check_name):
            report.print_problem(f"failed to {description}", remedy, [results[check_name]])
        elif check_name == "locks" and check_name in results:
            report.print_ok(describe_lock_check(report.facts["ranks"], len(report.facts["hosts"])))
        elif check_name in results:
            report.print_ok(description)
    if output.failure or not results:
        report.print_problem(
            output.failure or "the job printed no results",
            "correct the error that MPI reports; pass any options that mpirun needs with --mpirun-args",
            output.excerpt,
        )
