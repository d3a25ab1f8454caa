"""The files that `sluice enable` and `sluice disable` change for each front end, and the lines that they add.

Within one parameter file, the last line that sets a parameter takes precedence. Therefore an appended block
overrides the other lines, which take effect again when it is removed."""

from __future__ import annotations

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import parameter_file
from .config_block import find_block, remove_block
from .installation import Installation, ToolError, get_inactive_runtime, is_sluice_directory
from .parameter_file import FILES_PARAMETER, VARIABLE_PREFIX

# No parameter file can preload a library, so login shells activate the preload front end.
LOGIN_SCRIPT = Path("/etc/profile.d/sluice.sh")
OPT_OUT_FILE = ".config/sluice/disabled"

PATH_PARAMETER, SHORT_PATH_PARAMETER = "opal_mca_base_component_path", "mca_base_component_path"
SHORT_PATH_LINE = re.compile(rb"^\s*(--?mca\s+)?mca_base_component_path\b", re.MULTILINE)
IO_LINE = re.compile(
    rb"""^[ \t]*(?:(?:ompi_)?io[ \t]*=|--?mca[ \t]+(?:ompi_)?io[ \t])[ \t'"]*([^\s'"]+)""", re.MULTILINE
)


def get_file(installation: Installation, is_system: bool) -> Path:
    if installation.front_end == "preload":
        return LOGIN_SCRIPT if is_system else Path.home() / OPT_OUT_FILE
    return parameter_file.get_system_file(installation) if is_system else parameter_file.get_user_file()


def read_system_block(installation: Installation) -> bytes | None:
    return find_block(parameter_file.read_file(get_file(installation, True)))


def get_parameters(installation: Installation, texts: Sequence[bytes], is_system: bool) -> dict[str, str]:
    """Runs `sluice env` with `texts` as the parameter files. For the system, HOME is an empty directory."""
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, str(index)) for index in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_bytes(text)
        variables = {VARIABLE_PREFIX + FILES_PARAMETER: ",".join(map(str, paths))}
        runtime = get_inactive_runtime().with_variables(
            variables | ({"HOME": directory} if is_system else {})
        )
        script = runtime.capture_output([installation.command, "env"])
    parameters = {}
    for line in script.splitlines():
        if not line.startswith(("export ", "unset ")):
            print(line, file=sys.stderr)
        elif line.startswith("export " + VARIABLE_PREFIX):
            name, _, value = shlex.split(line)[1].partition("=")
            parameters[name.removeprefix(VARIABLE_PREFIX)] = value
    # Open MPI uses whichever name of the parameter it reads first, so the block must override both.
    if any(map(SHORT_PATH_LINE.search, texts)):
        parameters[SHORT_PATH_PARAMETER] = parameters[PATH_PARAMETER]
    return parameters


def read_parameter_texts(installation: Installation, user_text: bytes | None) -> list[bytes]:
    """Returns the files that apply to the user, in order of decreasing precedence, without any block."""
    paths = parameter_file.list_files(installation, get_inactive_runtime())
    other_paths = [path for path in paths if path != parameter_file.get_user_file()]
    return [
        user_text or b"",
        *(remove_block(path, parameter_file.read_file(path)) or b"" for path in other_paths),
    ]


def format_parameters(parameters: dict[str, str]) -> list[str]:
    return [f"{name} = {value}" for name, value in parameters.items()]


def get_enabling_lines(installation: Installation, text: bytes | None, is_system: bool) -> list[str] | None:
    """`text` is the file without its block. Returns None if the file needs no block."""
    if installation.front_end == "mca":
        texts = [text or b""] if is_system else read_parameter_texts(installation, text)
        return format_parameters(get_parameters(installation, texts, is_system))
    if is_system:
        command = shlex.quote(os.path.abspath(installation.command))
        return [
            f'if [ -x {command} ] && [ ! -e "${{HOME:-}}/{OPT_OUT_FILE}" ]; then',
            f'    eval "$({command} env)"',
            "fi",
        ]
    if read_system_block(installation):
        return None
    raise ToolError(
        "a parameter file cannot activate the preload front end:"
        ' add the line eval "$(sluice env)" to your shell\'s profile'
    )


def get_disabling_lines(installation: Installation, text: bytes | None, is_system: bool) -> list[str] | None:
    """The same for disable. Only a user who opts out of `sluice enable --system` needs a block."""
    if is_system or not read_system_block(installation):
        return None
    if installation.front_end == "preload":
        return [f"# While this file exists, {LOGIN_SCRIPT} does not activate Sluice."]
    texts = read_parameter_texts(installation, text)
    parameters = get_parameters(installation, texts, False)
    for name in parameters.keys() & {PATH_PARAMETER, SHORT_PATH_PARAMETER}:
        directories = parameters[name].split(":")
        parameters[name] = ":".join(entry for entry in directories if not is_sluice_directory(entry))
    selection = next((matches[-1] for matches in map(IO_LINE.findall, texts) if matches), b"sluice")
    if "io" in parameters and selection != b"sluice":
        parameters["io"] = os.fsdecode(selection)
    return format_parameters(parameters)
