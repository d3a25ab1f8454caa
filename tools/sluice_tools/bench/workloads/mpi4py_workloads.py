"""MPI-IO through mpi4py."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .harness import Request

MPI = import_module("mpi4py.MPI")
WORLD = MPI.COMM_WORLD


def transfer_array(file: Any, writing: bool, data: memoryview, segment_bytes: int) -> None:
    row_count = len(data) // segment_bytes
    columns = MPI.BYTE.Create_subarray(
        [row_count, segment_bytes * WORLD.size], [row_count, segment_bytes], [0, segment_bytes * WORLD.rank]
    )
    file.Set_view(0, MPI.BYTE, columns.Commit())
    (file.Write_all if writing else file.Read_all)(data)
    columns.Free()


def transfer_small(file: Any, writing: bool, data: memoryview, segment_bytes: int) -> None:
    rank, rank_count = WORLD.rank, WORLD.size
    access = file.Write_at if writing else file.Read_at
    for offset in range(0, len(data), segment_bytes):
        access(offset * rank_count + rank * segment_bytes, data[offset : offset + segment_bytes])


@dataclass
class FileAccess:
    transfer_data: Callable[[Any, bool, memoryview, int], None]

    def transfer(self, request: Request) -> None:
        mode = MPI.MODE_WRONLY | MPI.MODE_CREATE if request.writing else MPI.MODE_RDONLY
        file = MPI.File.Open(WORLD, request.file_name, mode)
        self.transfer_data(file, request.writing, request.buffer, request.segment_bytes)
        if request.writing and request.sync:
            file.Sync()
        file.Close()


WORKLOADS: dict[str, Callable[[Request], FileAccess]] = {
    "mpi4py-array": lambda _: FileAccess(transfer_array),
    "mpi4py-small": lambda _: FileAccess(transfer_small),
}
