"""Runs `sluice enable` and `sluice disable`."""

from __future__ import annotations

import argparse
import os
import stat
import sys
import tempfile
from pathlib import Path

from . import activation_settings, parameter_file
from .config_block import append_block, remove_block
from .installation import Installation, Runtime, get_inactive_runtime
from .other_mpi import find_other_mpi
from .probe import Probe

DESCRIPTIONS = {
    "enable": "Activates Sluice for all your MPI runs, by adding a block to ~/.openmpi/mca-params.conf.",
    "disable": "Removes the block that sluice enable added to ~/.openmpi/mca-params.conf. Where Sluice is"
    " enabled for the system, adds one that deactivates it for you.",
}
SYSTEM_FILE_MODE = 0o644


def save_file(path: Path, text: bytes | None, is_system: bool) -> None:
    if text is None:
        Path(os.path.realpath(path)).unlink()
    else:
        parameter_file.replace_file(path, text, SYSTEM_FILE_MODE if is_system else None)


def warn_if_private(installation: Installation) -> None:
    components = Path(installation.components).resolve()
    for directory in (components, *components.parents):
        if not directory.stat().st_mode & stat.S_IXOTH:
            print(
                f"Warning: other users cannot load Sluice unless they may enter {directory}.", file=sys.stderr
            )


def get_login_runtime(installation: Installation, variables: dict[str, str]) -> Runtime:
    """Returns the environment of a new login shell, as far as it concerns activation."""
    runtime = get_inactive_runtime()
    for name in sorted(os.environ.keys() - runtime.environment.keys()):
        print(f"In this shell, {name} is set, and overrides the file: unset it, or start a new shell.")
    script = activation_settings.LOGIN_SCRIPT
    is_sourced = installation.front_end == "preload" and script.exists()
    prefix = ["sh", "-c", '. "$0" && exec "$@"', str(script)] if is_sourced else []
    return Runtime({**runtime.environment, **variables}, prefix)


def verify_activation(installation: Installation, runtime: Runtime, enabled: bool) -> int:
    """Checks which MPI-IO implementation mpirun selects in `runtime`. Returns the exit status."""
    output = Probe(installation).run_on_file(runtime, "identify")
    if output.opened and bool(output.version) == enabled:
        other_mpi = find_other_mpi(installation, runtime)
        launcher = installation.mpirun if other_mpi else "mpirun"
        implementation = "Sluice" if enabled else f"the stock MPI-IO of {installation.host_name}"
        scope = "in a new login shell, " if installation.front_end == "preload" else ""
        print(f"Checked: {scope}a plain {launcher} now uses {implementation}.")
        if other_mpi and enabled:
            print(f"The mpirun in PATH is {other_mpi.describe()}.")
        return 0
    if output.opened:
        state = "does not use" if enabled else "still uses"
        problem = f"a plain mpirun {state} Sluice: another setting takes precedence"
    else:
        problem = f"a test job failed ({output.failure or output.get_values('check').get('open')})"
    print(
        f"Check failed: {problem}. Run sluice doctor for details.",
        *output.excerpt,
        sep="\n  ",
        file=sys.stderr,
    )
    return 1


def parse_options(name: str, arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=f"sluice {name}",
        description=f"{DESCRIPTIONS[name]} The rest of the file is preserved.",
        epilog="Exit status: 0 success; 1 the file is current, but the check failed; 2 nothing was changed.",
    )
    parser.add_argument(
        "--system",
        action="store_true",
        help="for all users: change Open MPI's openmpi-mca-params.conf, or with the preload front end"
        f" {activation_settings.LOGIN_SCRIPT}",
    )
    parser.add_argument(
        "--no-check", action="store_true", help="skip the test job, for example where mpirun is not allowed"
    )
    return parser.parse_args(arguments)


def set_activation(name: str, arguments: list[str]) -> int:
    options = parse_options(name, arguments)
    installation, enabling = Installation.from_environment(), name == "enable"
    path = activation_settings.get_file(installation, options.system)
    old_text = parameter_file.read_file(path)
    new_text = remove_block(path, old_text)
    get_lines = (
        activation_settings.get_enabling_lines if enabling else activation_settings.get_disabling_lines
    )
    if (lines := get_lines(installation, new_text, options.system)) is not None:
        comment = f"sluice disable{' --system' if options.system else ''} removes this block"
        new_text = append_block(
            new_text, comment if enabling else "opts out of sluice enable --system", lines
        )
    if new_text != old_text:
        save_file(path, new_text, options.system)
    scope = " for all users" if options.system else ""
    print(f"Sluice is {'now' if new_text != old_text else 'already'} {name}d{scope} in {path}.", flush=True)
    if enabling and options.system:
        print("To opt out, a user runs sluice disable, and a job sets OMPI_MCA_io=^sluice.", flush=True)
        warn_if_private(installation)
    if options.no_check:
        return 0
    # The administrator's own settings must not affect the check of the system's.
    with tempfile.TemporaryDirectory() as empty_home:
        runtime = get_login_runtime(installation, {"HOME": empty_home} if options.system else {})
        return verify_activation(installation, runtime, enabling)
