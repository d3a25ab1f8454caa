"""Each rank assigns to its part of one dataset, as in the chapter "Parallel HDF5" of h5py's manual."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .harness import Request

WORLD = import_module("mpi4py.MPI").COMM_WORLD
h5py, numpy = import_module("h5py"), import_module("numpy")


@dataclass
class Dataset:
    by_columns: bool
    collective: bool = False

    def transfer(self, request: Request) -> None:
        data = numpy.frombuffer(request.buffer, "i8")
        if self.by_columns:
            width = request.segment_bytes // data.itemsize
            data = data.reshape(-1, width)
            shape = (len(data), width * WORLD.size)
            selection = numpy.s_[:, width * WORLD.rank : width * (WORLD.rank + 1)]
        else:
            shape, selection = (WORLD.size, len(data)), numpy.s_[WORLD.rank]
        with h5py.File(request.file_name, "w" if request.writing else "r", driver="mpio", comm=WORLD) as file:
            dataset = file.create_dataset("field", shape, data.dtype) if request.writing else file["field"]
            with dataset.collective if self.collective else nullcontext():
                if request.writing:
                    dataset[selection] = data
                else:
                    dataset.read_direct(data, selection)
            if request.writing and request.sync:
                file.flush()


WORKLOADS: dict[str, Callable[[Request], Dataset]] = {
    "h5py-rows": lambda _: Dataset(by_columns=False),
    "h5py-columns": lambda _: Dataset(by_columns=True),
    "h5py-collective": lambda _: Dataset(by_columns=True, collective=True),
}
