"""harness.py LIBRARY GROUP ARGUMENT...: mpirun starts this file, which loads the C harness to run GROUP."""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any


class Request(ctypes.Structure):
    """struct python_request of benchmarks_python.c."""

    _fields_ = [
        ("benchmark", ctypes.c_char_p),
        ("path", ctypes.c_char_p),
        ("source", ctypes.c_void_p),
        ("readback", ctypes.c_void_p),
        ("memory_bytes", ctypes.c_int64),
        ("amount", ctypes.c_int),
        ("segment_bytes", ctypes.c_int),
        ("writing", ctypes.c_bool),
        ("sync", ctypes.c_bool),
    ]

    @property
    def file_name(self) -> str:
        """The name is relative, because LAMMPS and PETSc interpret characters such as % and $ in a path."""
        return os.fsdecode(os.path.basename(self.path))

    @property
    def buffer(self) -> memoryview:
        address = self.source if self.writing else self.readback
        return memoryview((ctypes.c_char * self.memory_bytes).from_address(address)).cast("B")

    def sync_closed_file(self) -> None:
        """For clients that have no call to synchronize a file."""
        if self.writing and self.sync:
            with open(self.file_name, "rb") as file:
                os.fsync(file)


class Dispatcher:
    """Creates a benchmark's workload at its first request, and keeps it until the next benchmark begins."""

    def __init__(self, workloads: Mapping[str, Callable[[Request], object]]) -> None:
        self.workloads = workloads
        self.benchmark = b""
        self.workload: object = None

    def call_method(self, method: bytes, pointer: Any) -> int:
        request = pointer.contents
        try:
            if request.benchmark != self.benchmark:
                os.chdir(os.path.dirname(request.path))
                self.benchmark = request.benchmark
                self.workload = self.workloads[request.benchmark.decode()](request)
            return int(getattr(self.workload, method.decode())(request) or 0)
        except Exception:  # An exception cannot propagate through the C caller.
            traceback.print_exc()
            return int(importlib.import_module("mpi4py.MPI").COMM_WORLD.Abort(1))


def main(library_path: str, group: str, *arguments: str) -> int:
    # The import initializes MPI, which listing the benchmarks must not do.
    workloads = {} if "-l" in arguments else importlib.import_module(f"{group}_workloads").WORKLOADS
    callback_type = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.POINTER(Request))
    encoded_arguments = [os.fsencode(argument) for argument in (library_path, *arguments)]
    argv = (ctypes.c_char_p * (len(encoded_arguments) + 1))(*encoded_arguments, None)
    return int(
        ctypes.CDLL(library_path).sluice_bench_python(
            len(encoded_arguments), argv, callback_type(Dispatcher(workloads).call_method)
        )
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
