"""PETSc's viewers save and load a vector or a matrix, with the partition that PETSc chooses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .harness import Request

WORLD = import_module("mpi4py.MPI").COMM_WORLD
PETSc, h5py, numpy = import_module("petsc4py.PETSc"), import_module("h5py"), import_module("numpy")
# The binary format is big-endian.
INDEX_TYPE = numpy.dtype(PETSc.IntType).newbyteorder(">")
VALUE_TYPE = numpy.dtype(PETSc.ScalarType).newbyteorder(">")
MAX_INDEX = numpy.iinfo(PETSc.IntType).max


class SavedObject(ABC):
    source: Any  # It is saved.
    readback: Any  # The file is loaded into it.
    # A binary file consists of the header's integers, and then of an array for each (dtype, length).
    header: list[int]
    sections: list[tuple[Any, int]]

    def count_file_bytes(self, _: Request) -> int:
        sections = [(INDEX_TYPE, len(self.header)), *self.sections]
        return int(sum(dtype.itemsize * length for dtype, length in sections))

    @abstractmethod
    def has_expected_part(self, *arrays: Any) -> bool:
        """Compares this rank's part of the file's sections with `source`."""

    def verify_file(self, request: Request) -> bool:
        contents = numpy.memmap(request.file_name, mode="r")
        if contents.size != self.count_file_bytes(request):
            return False
        arrays = [numpy.frombuffer(contents, INDEX_TYPE, len(self.header))]
        for dtype, length in self.sections:
            arrays.append(numpy.frombuffer(contents, dtype, length, sum(array.nbytes for array in arrays)))
        return list(arrays[0]) == self.header and self.has_expected_part(*arrays[1:])

    def open_viewer(self, name: str, mode: str) -> Any:
        return PETSc.Viewer().createMPIIO(name, mode)

    def transfer(self, request: Request) -> None:
        viewer = self.open_viewer(request.file_name, "w" if request.writing else "r")
        (self.source.view if request.writing else self.readback.load)(viewer)
        viewer.destroy()
        request.sync_closed_file()

    def verify_readback(self, _: Request) -> bool:
        return bool(self.source.equal(self.readback))


class BinaryVector(SavedObject):
    """Each value is 1 plus its index in the natural ordering, which is that of the file."""

    CLASS_ID = 1211214

    def __init__(self, request: Request) -> None:
        edge_length = round((request.amount * WORLD.size / VALUE_TYPE.itemsize) ** (1 / 3))
        edge_length = min(max(edge_length, WORLD.size), int(MAX_INDEX ** (1 / 3)))
        self.shape = (edge_length,) * 3
        self.header, self.sections = [self.CLASS_ID, edge_length**3], [(VALUE_TYPE, edge_length**3)]
        grid = PETSc.DMDA().create(self.shape)
        self.block = tuple(slice(*bounds) for bounds in reversed(grid.getRanges()))
        self.source, self.readback = grid.createGlobalVec(), grid.createGlobalVec()
        z, y, x = numpy.ogrid[self.block]
        self.source.array = ((z * edge_length + y) * edge_length + x + 1).ravel()
        for vector in (self.source, self.readback):
            vector.setName("field")

    def has_expected_block(self, array: Any) -> bool:
        return bool(numpy.array_equal(array[self.block].ravel(), self.source.array_r))

    def has_expected_part(self, *arrays: Any) -> bool:
        return self.has_expected_block(arrays[0].reshape(self.shape))


class Hdf5Vector(BinaryVector):
    def open_viewer(self, name: str, mode: str) -> Any:
        return PETSc.Viewer().createHDF5(name, mode)

    def verify_file(self, request: Request) -> bool:
        """h5py's default driver does not use MPI-IO."""
        with h5py.File(request.file_name, "r") as file:
            return self.has_expected_block(file["field"])


class BandMatrix(SavedObject):
    """The file's sections are the row lengths, the column indices and the values."""

    CLASS_ID = 1211216
    ROW_LENGTH = 7

    def __init__(self, request: Request) -> None:
        local_rows = min(max(request.amount, self.ROW_LENGTH), MAX_INDEX // self.ROW_LENGTH // WORLD.size)
        row_count, rows = local_rows * WORLD.size, local_rows * WORLD.rank + numpy.arange(local_rows)
        entry_count = row_count * self.ROW_LENGTH
        self.header = [self.CLASS_ID, row_count, row_count, entry_count]
        self.sections = [(INDEX_TYPE, row_count), (INDEX_TYPE, entry_count), (VALUE_TYPE, entry_count)]
        first_columns = numpy.clip(rows - self.ROW_LENGTH // 2, 0, row_count - self.ROW_LENGTH)
        columns = (first_columns[:, None] + numpy.arange(self.ROW_LENGTH)).ravel().astype(PETSc.IntType)
        values = 1.0 + rows[0] * self.ROW_LENGTH + numpy.arange(len(columns))
        self.parts = (numpy.full(local_rows, self.ROW_LENGTH), columns, values)
        row_starts = numpy.arange(local_rows + 1, dtype=PETSc.IntType) * self.ROW_LENGTH
        self.source = PETSc.Mat().createAIJ(row_count, csr=(row_starts, columns, values))
        self.readback = PETSc.Mat().create()

    def has_expected_part(self, *arrays: Any) -> bool:
        return all(
            numpy.array_equal(array.reshape(WORLD.size, -1)[WORLD.rank], part)
            for array, part in zip(arrays, self.parts)
        )


WORKLOADS = {"petsc-binary": BinaryVector, "petsc-hdf5": Hdf5Vector, "petsc-matrix": BandMatrix}
