"""Runs `sluice info`."""

from __future__ import annotations

import argparse
import os
import textwrap

from .command import escape_unprintable, run_subcommand
from .installation import PERMISSIVE_VARIABLES, Installation, Runtime, ToolError
from .probe import Probe


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sluice info", description="Lists the components, and the parameters with their current values."
    )
    parser.add_argument("text", nargs="?", metavar="TEXT", help="list only parameter names that contain TEXT")
    text = parser.parse_args(arguments).text
    installation = Installation.from_environment()
    runtime = Runtime({**PERMISSIVE_VARIABLES, **os.environ}, [installation.command, "run"])
    output = Probe(installation).run(runtime, ["settings"])
    if output.failure:
        raise ToolError("\n".join([output.failure, *output.excerpt]))
    values = output.get_values("value")
    parameters = sorted(fields for fields in output.get_records("parameter") if (text or "") in fields[0])
    if not parameters:
        raise ToolError(f"no parameter has {escape_unprintable(text)} in its name")
    if text is None:
        print(f"Sluice {installation.version} ({installation.front_end}) for {installation.host_description}")
        print("\nComponents, with their priorities:")
        for (framework,) in output.get_records("framework"):
            names = [name for owner, name in output.get_records("component") if owner == framework]
            entries = (name + " " + values[f"{framework}_{name}_priority"] for name in names)
            print(f"  {framework:9}", ", ".join(entries))
        print("\nParameters, each of which the variable OMPI_MCA_<name> sets:")
    for name, value_type, default, help_text in parameters:
        origin = "" if values[name] == default else f', default "{default}"'
        print(f'  {name} = "{escape_unprintable(values[name])}" ({value_type}{origin})')
        print(textwrap.fill(help_text, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
    return 0


run_subcommand("info", main)
