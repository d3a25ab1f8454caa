"""Checks the component path of a plain mpirun, which all of the user's Open MPI installations read."""

from __future__ import annotations

import os
import re

from ..installation import Installation, Runtime, ToolError
from .report import Report

PATH_LINE = re.compile(r'^mca:mca:base:param:mca_(?:base_)?component_path:value:"?(.*?)"?$', re.MULTILINE)
SOURCE_LINE = re.compile(r'^mca:mca:base:param:mca_(?:base_)?component_path:source:"?(.*?)"?$', re.MULTILINE)
KEYWORDS = ("SYSTEM_DEFAULT", "SYS_DEFAULT", "USER_DEFAULT", "USR_DEFAULT")
REMEDY = "run sluice enable or sluice disable; for a variable, start a new shell or activate Sluice again"


def check_component_path(installation: Installation, user_runtime: Runtime, report: Report) -> None:
    command = [installation.ompi_info, "--parsable", "--param", "mca", "all", "--level", "9"]
    try:
        listing = user_runtime.capture_output(command)
    except ToolError as error:
        report.print_problem(f"{installation.ompi_info} fails", REMEDY, str(error).splitlines()[:6])
        return
    path, source = PATH_LINE.search(listing), SOURCE_LINE.search(listing)
    if not path or not source or source[1] == "default":
        return
    for directory in (entry for entry in path[1].split(":") if entry and entry not in KEYWORDS):
        subject = f"the component path from {source[1]} has {directory}"
        if os.path.exists(f"{directory}/mca_io_sluice.so"):
            report.print_problem(f"{subject} itself, which breaks other Open MPI installations", REMEDY)
        elif not os.path.isdir(directory):
            report.print_problem(f"{subject}, which does not exist: Open MPI ignores later entries", REMEDY)
        elif os.path.realpath(directory) == os.path.realpath(installation.host_components):
            report.print_note(f"{subject}, which crashes other Open MPI installations: use SYSTEM_DEFAULT")
