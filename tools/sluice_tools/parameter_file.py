"""Reads and writes mca-params.conf files as bytes, so that the user's lines are preserved exactly."""

from __future__ import annotations

import os
import re
import stat
import tempfile
from pathlib import Path

from .installation import Installation, Runtime, ToolError

VARIABLE_PREFIX = "OMPI_MCA_"
FILES_PARAMETER = "mca_base_param_files"


def get_user_file() -> Path:
    return Path.home() / ".openmpi" / "mca-params.conf"


def get_system_file(installation: Installation) -> Path:
    return Path(installation.host_settings, "openmpi-mca-params.conf")


def list_files(installation: Installation, runtime: Runtime) -> list[Path]:
    """Returns the paths that Open MPI reads, including missing ones, in order of decreasing precedence."""
    if not installation.ompi_info:
        return []
    if VARIABLE_PREFIX + FILES_PARAMETER in runtime.environment:
        return [
            Path(name)
            for name in re.split("[,:]", runtime.environment[VARIABLE_PREFIX + FILES_PARAMETER])
            if name
        ]
    return [get_user_file(), get_system_file(installation)]


def read_file(path: Path) -> bytes | None:
    try:
        text = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if b"\0" in text:
        raise ToolError(f"{path} contains NUL bytes (UTF-16?), so Open MPI cannot read it: save it as UTF-8")
    return text


def replace_file(path: Path, text: bytes, new_file_mode: int | None = None) -> None:
    """Replaces the file atomically. Follows symbolic links, and preserves the mode and the owner."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        target.touch()
        if new_file_mode:
            target.chmod(new_file_mode)
    if not target.is_file():
        raise ToolError(f"{path} leads to {target}, which is not a regular file")
    if not os.access(target, os.W_OK):
        raise ToolError(f"{target} is read-only for this user: make it writable, or use sluice run")
    stat_buffer = target.stat()
    with tempfile.TemporaryDirectory(prefix=".sluice.", dir=target.parent) as directory:
        temporary_path = Path(directory, target.name)
        with temporary_path.open("wb") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if os.geteuid() == 0 or stat_buffer.st_gid in os.getgroups():
            os.chown(temporary_path, stat_buffer.st_uid if os.geteuid() == 0 else -1, stat_buffer.st_gid)
        temporary_path.chmod(stat.S_IMODE(stat_buffer.st_mode))
        temporary_path.replace(target)
