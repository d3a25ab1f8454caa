"""A two-dimensional array of doubles in a file, through each client. Each rank owns a band of its columns.

`transfer` with `is_collective` is written as the advice of `sluice profile` says. C libraries are called
through ctypes."""

from __future__ import annotations

import ctypes
import ctypes.util
import sys
from abc import ABC, abstractmethod
from contextlib import nullcontext
from ctypes import byref, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
ROW_COUNT, BAND_WIDTH = 512, 64
SHAPE = (ROW_COUNT, BAND_WIDTH * WORLD.size)
BAND = slice(BAND_WIDTH * WORLD.rank, BAND_WIDTH * (WORLD.rank + 1))
MPI_HANDLES = (c_void_p(MPI._handleof(WORLD)), c_void_p(MPI._handleof(MPI.INFO_NULL)))


class Library:
    """A C library, whose functions return a negative number on failure."""

    def __init__(self, name: str, debian_name: str) -> None:
        conda_path = Path(sys.prefix, "lib", f"lib{name}.so")
        path = str(conda_path) if conda_path.exists() else ctypes.util.find_library(debian_name)
        self.handle = ctypes.CDLL(path)

    def call(self, name: str, *arguments: Any, result_type: Any = c_int) -> Any:
        function = self.handle[name]
        function.restype = result_type
        result = function(*arguments)
        assert result >= 0, f"{name} returned {result}"
        return result_type(result)


def make_pair(first: int, second: int) -> Any:
    return (c_int64 * 2)(first, second)


def get_hyperslab(rows: range) -> tuple[Any, Any]:
    return make_pair(rows.start, BAND.start), make_pair(len(rows), BAND_WIDTH)


class Array(ABC):
    @abstractmethod
    def __init__(self, path: str, is_new: bool) -> None:
        """Creates the file, or opens it read-only."""

    @abstractmethod
    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        """Transfers `rows` of this rank's band."""

    @abstractmethod
    def sync(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class MpiArray(Array):
    def __init__(self, path: str, is_new: bool) -> None:
        self.file = MPI.File.Open(WORLD, path, MPI.MODE_CREATE | MPI.MODE_RDWR if is_new else MPI.MODE_RDONLY)

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        name = "Write" if is_write else "Read"
        if is_collective and len(rows) > 1:
            filetype = MPI.DOUBLE.Create_subarray(SHAPE, data.shape, (rows.start, BAND.start)).Commit()
            self.file.Set_view(0, MPI.DOUBLE, filetype)
            getattr(self.file, f"{name}_all")(data)
            return
        for row, values in zip(rows, data):
            offset = (row * SHAPE[1] + BAND.start) * data.itemsize
            getattr(self.file, f"{name}_at_all" if is_collective else f"{name}_at")(offset, values)

    def sync(self) -> None:
        self.file.Sync()

    def close(self) -> None:
        self.file.Close()


class H5pyArray(Array):
    def __init__(self, path: str, is_new: bool) -> None:
        import h5py

        self.file = h5py.File(path, "w" if is_new else "r", driver="mpio", comm=WORLD)
        self.dataset = self.file.create_dataset("values", SHAPE, "f8") if is_new else self.file["values"]

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        with self.dataset.collective if is_collective else nullcontext():
            if is_write:
                self.dataset[rows.start : rows.stop, BAND] = data
            else:
                self.dataset.read_direct(data, numpy.s_[rows.start : rows.stop, BAND])

    def sync(self) -> None:
        self.file.flush()

    def close(self) -> None:
        self.file.close()


class Hdf5Array(Array):
    DEFAULT = c_int64(0)  # H5P_DEFAULT
    ACC_RDONLY, ACC_TRUNC, SELECT_SET, MPIO_COLLECTIVE = 0, 2, 0, 1

    def __init__(self, path: str, is_new: bool) -> None:
        self.library = Library("hdf5", "hdf5_openmpi")
        self.library.call("H5open")
        self.datatype = self.get_constant("H5T_NATIVE_DOUBLE")
        self.space = self.create_id("H5Screate_simple", 2, make_pair(*SHAPE), None)
        access = self.create_id("H5Pcreate", self.get_constant("H5P_CLS_FILE_ACCESS_ID"))
        self.library.call("H5Pset_fapl_mpio", access, *MPI_HANDLES)
        if is_new:
            self.file = self.create_id("H5Fcreate", path.encode(), self.ACC_TRUNC, self.DEFAULT, access)
            arguments = (self.datatype, self.space, *[self.DEFAULT] * 3)
            self.dataset = self.create_id("H5Dcreate2", self.file, b"values", *arguments)
        else:
            self.file = self.create_id("H5Fopen", path.encode(), self.ACC_RDONLY, access)
            self.dataset = self.create_id("H5Dopen2", self.file, b"values", self.DEFAULT)
        self.library.call("H5Pclose", access)

    def get_constant(self, name: str) -> c_int64:
        return c_int64.in_dll(self.library.handle, f"{name}_g")

    def create_id(self, name: str, *arguments: Any) -> Any:
        return self.library.call(name, *arguments, result_type=c_int64)

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        start, count = get_hyperslab(rows)
        self.library.call("H5Sselect_hyperslab", self.space, self.SELECT_SET, start, None, count, None)
        memory = self.create_id("H5Screate_simple", 2, count, None)
        dxpl = self.create_id("H5Pcreate", self.get_constant("H5P_CLS_DATASET_XFER_ID"))
        if is_collective:
            self.library.call("H5Pset_dxpl_mpio", dxpl, self.MPIO_COLLECTIVE)
        name = "H5Dwrite" if is_write else "H5Dread"
        self.library.call(name, self.dataset, self.datatype, memory, self.space, dxpl, data.ctypes)

    def sync(self) -> None:
        self.library.call("H5Fflush", self.file, 0)

    def close(self) -> None:
        self.library.call("H5Dclose", self.dataset)
        self.library.call("H5Fclose", self.file)


NC_NOWRITE, NC_NETCDF4, NC_DOUBLE, NC_COLLECTIVE = 0, 0x1000, 6, 1


def define_variable(library: Library, prefix: str, file: c_int) -> None:
    """The variable gets the ID 0, in netCDF and in PnetCDF."""
    for name, length in zip((b"row", b"column"), SHAPE):
        library.call(f"{prefix}_def_dim", file, name, c_int64(length), byref(c_int()))
    library.call(f"{prefix}_def_var", file, b"values", NC_DOUBLE, 2, (c_int * 2)(0, 1), byref(c_int()))
    library.call(f"{prefix}_enddef", file)


class NetcdfArray(Array):
    def __init__(self, path: str, is_new: bool) -> None:
        self.library, self.file = Library("netcdf", "netcdf_mpi"), c_int()
        name, mode = ("nc_create_par", NC_NETCDF4) if is_new else ("nc_open_par", NC_NOWRITE)
        self.library.call(name, path.encode(), mode, *MPI_HANDLES, byref(self.file))
        if is_new:
            define_variable(self.library, "nc", self.file)

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        if is_collective:
            self.library.call("nc_var_par_access", self.file, 0, NC_COLLECTIVE)
        self.library.call(
            "nc_put_vara" if is_write else "nc_get_vara", self.file, 0, *get_hyperslab(rows), data.ctypes
        )

    def sync(self) -> None:
        self.library.call("nc_sync", self.file)

    def close(self) -> None:
        self.library.call("nc_close", self.file)


class NetcdfPythonArray(Array):
    def __init__(self, path: str, is_new: bool) -> None:
        import netCDF4

        self.file = netCDF4.Dataset(path, "w" if is_new else "r", parallel=True, comm=WORLD)
        if is_new:
            dimensions = [self.file.createDimension(*item) for item in zip(("row", "column"), SHAPE)]
            self.file.createVariable("values", "f8", dimensions)

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        variable = self.file["values"]
        if is_collective:
            variable.set_collective(True)
        if is_write:
            variable[rows.start : rows.stop, BAND] = data
        else:
            data[:] = variable[rows.start : rows.stop, BAND]

    def sync(self) -> None:
        self.file.sync()

    def close(self) -> None:
        self.file.close()


class PnetcdfArray(Array):
    REQ_ALL = -1

    def __init__(self, path: str, is_new: bool) -> None:
        self.library, self.file = Library("pnetcdf", "pnetcdf"), c_int()
        comm, info = MPI_HANDLES
        self.library.call(
            "ncmpi_create" if is_new else "ncmpi_open", comm, path.encode(), 0, info, byref(self.file)
        )
        if is_new:
            define_variable(self.library, "ncmpi", self.file)

    def transfer(self, is_write: bool, rows: range, data: Any, is_collective: bool) -> None:
        def transfer_rows(name_format: str, *request: None) -> None:
            name = name_format.format("put" if is_write else "get")
            for row, values in zip(rows, data):
                self.library.call(
                    name, self.file, 0, *get_hyperslab(range(row, row + 1)), values.ctypes, *request
                )

        if not is_collective:
            self.library.call("ncmpi_begin_indep_data", self.file)
            transfer_rows("ncmpi_{}_vara_double")
            self.library.call("ncmpi_end_indep_data", self.file)
        elif len(rows) == 1:
            transfer_rows("ncmpi_{}_vara_double_all")
        else:
            transfer_rows("ncmpi_i{}_vara_double", None)
            self.library.call("ncmpi_wait_all", self.file, self.REQ_ALL, None, None)

    def sync(self) -> None:
        self.library.call("ncmpi_sync", self.file)

    def close(self) -> None:
        self.library.call("ncmpi_close", self.file)


ARRAY_TYPES: dict[str, type[Array]] = {
    "MPI-IO": MpiArray,
    "h5py": H5pyArray,
    "HDF5": Hdf5Array,
    "netCDF-4": NetcdfArray,
    "netcdf4-python": NetcdfPythonArray,
    "PnetCDF": PnetcdfArray,
}


def make_band() -> Any:
    return numpy.arange(SHAPE[0] * SHAPE[1], dtype="f8").reshape(SHAPE)[:, BAND].copy()
