"""The libraries through which programs use MPI-IO, and the change that each piece of advice needs in them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Client:
    """In a remedy, {verb} is "read" or "write", and {netcdf_verb} is "get" or "put"."""

    name: str
    collective_remedy: str  # for many small independent calls
    batching_remedy: str  # for many small collective calls
    sync_call: str
    collective_read_note: str = ""

    def format_remedy(self, remedy: str, direction: str) -> str:
        return remedy.format(verb=direction, netcdf_verb={"read": "get", "write": "put"}[direction])


PNETCDF_REMEDY = (
    "post the requests with `ncmpi_i{netcdf_verb}_vara`, and complete many with one `ncmpi_wait_all`."
)

MPI_IO = Client(
    "MPI-IO",
    "Describe many segments with one file view, and transfer them in one `MPI_File_{verb}_all`.",
    "{verb} the data of several calls in one, with a larger count or a file view.",
    "MPI_File_sync",
)
H5PY = Client(
    "h5py",
    "h5py makes one for each contiguous piece of a slice. On every rank, {verb} large slices inside"
    " `with dataset.collective:`.",
    "{verb} fewer and larger slices, such as `dataset[i:i + 100]` in place of `dataset[i]`.",
    "File.flush()",
    "Use `dataset.read_direct(array, selection)` there, because `dataset[selection]` stays independent.",
)
HDF5 = Client(
    "HDF5",
    "HDF5 makes one for each contiguous piece of a selection. On every rank, give `H5D{verb}` a large"
    " selection, and a transfer property list with `H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE)`.",
    "give each `H5D{verb}` a larger selection.",
    "H5Fflush",
)
NETCDF4 = Client(
    "netCDF-4",
    "netCDF-4 makes one for each contiguous piece of a hyperslab. On every rank, call"
    " `nc_var_par_access(ncid, varid, NC_COLLECTIVE)`, and then {verb} large hyperslabs.",
    "give each `nc_{netcdf_verb}_vara` a larger count.",
    "nc_sync",
)
NETCDF4_PYTHON = Client(
    "netcdf4-python",
    "netCDF-4 makes one for each contiguous piece of a slice. On every rank, call"
    " `variable.set_collective(True)`, and then {verb} large slices.",
    "{verb} fewer and larger slices, such as `variable[i:i + 100]` in place of `variable[i]`.",
    "Dataset.sync()",
)
PNETCDF = Client("PnetCDF", f"In collective data mode, {PNETCDF_REMEDY}", PNETCDF_REMEDY, "ncmpi_sync")

CLIENTS = {client.name: client for client in (MPI_IO, H5PY, HDF5, NETCDF4, NETCDF4_PYTHON, PNETCDF)}
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5")
NETCDF_SUFFIXES = (".nc", ".nc4")


def identify_client(signature: str | None, libraries: Collection[str], path: str) -> Client:
    """The values are those of ompi/profile/client.c. A file that was not closed has no signature."""
    suffix = PurePath(path).suffix.lower()
    if signature is None:
        if "hdf5" in libraries and suffix in HDF5_SUFFIXES + NETCDF_SUFFIXES:
            signature = (
                "cdf" if suffix == ".nc" and "pnetcdf" in libraries and "netcdf" not in libraries else "hdf5"
            )
        elif "pnetcdf" in libraries and suffix == ".nc":
            signature = "cdf"
    if signature != "hdf5":
        return PNETCDF if signature == "cdf" else MPI_IO
    # A netCDF-4 file is an HDF5 file, so the suffix decides in a program that has both libraries.
    if (
        "netcdf" in libraries
        and suffix not in HDF5_SUFFIXES
        and ("h5py" not in libraries or suffix in NETCDF_SUFFIXES)
    ):
        return NETCDF4_PYTHON if "netcdf4-python" in libraries else NETCDF4
    return H5PY if "h5py" in libraries else HDF5
