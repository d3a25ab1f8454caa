"""workloads.py CLIENT original|advised WORKLOAD...: an MPI program that runs each workload in a new directory.

With "advised", a workload has the change to its code that `sluice profile` advises."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy
from arrays import ARRAY_TYPES, ROW_COUNT, WORLD, make_band
from mpi4py import MPI

ARRAY_TYPE, IS_ADVISED = ARRAY_TYPES[sys.argv[1]], sys.argv[2] == "advised"
UNCOUNTED_PATH = str(Path("uncounted").resolve())
STEP_COUNT, BLOCK_BYTES = 40, 65536
BLOCK = bytes(BLOCK_BYTES)
CREATE = MPI.MODE_CREATE | MPI.MODE_RDWR


def transfer_band(
    path: str, is_write: bool, rows_per_call: int, is_collective: bool, sync_interval: int = 0
) -> None:
    array, band = ARRAY_TYPE(path, is_write), make_band()
    data = band if is_write else numpy.zeros_like(band)
    for row in range(0, ROW_COUNT, rows_per_call):
        end = row + rows_per_call
        array.transfer(is_write, range(row, end), data[row:end], is_collective)
        if sync_interval and end % sync_interval == 0:
            array.sync()
    array.close()
    assert (data == band).all(), f"{path} has wrong data"


def rename_file(source: str, target: str) -> None:
    WORLD.Barrier()
    if WORLD.rank == 0:
        os.rename(source, target)
    WORLD.Barrier()


def run_verified(is_write: bool, rows_per_call: int, is_collective: bool, sync_interval: int = 0) -> None:
    """Prepares the file of a read, and verifies that of a write, under another name."""
    if not is_write:
        transfer_band(UNCOUNTED_PATH, True, ROW_COUNT, True)
        rename_file(UNCOUNTED_PATH, "data")
    transfer_band("data", is_write, rows_per_call, is_collective, sync_interval)
    if is_write:
        rename_file("data", UNCOUNTED_PATH)
        transfer_band(UNCOUNTED_PATH, False, ROW_COUNT, True)


def write_steps(prepare_step: Callable[[MPI.File, int], object]) -> None:
    file = MPI.File.Open(WORLD, "data", CREATE)
    for step in range(STEP_COUNT):
        prepare_step(file, step)
        file.Write_at((step * WORLD.size + WORLD.rank) * BLOCK_BYTES, BLOCK)
    file.Close()


def run_resize() -> None:
    write_steps(lambda file, step: IS_ADVISED or file.Set_size((step + 1) * WORLD.size * BLOCK_BYTES))


def write_blocks(
    path: str,
    offsets: range,
    data: bytes = BLOCK,
    comm: MPI.Intracomm = WORLD,
    info: MPI.Info = MPI.INFO_NULL,
) -> None:
    file = MPI.File.Open(comm, path, CREATE, info)
    for offset in offsets:
        (file.Write_at if info == MPI.INFO_NULL else file.Write_at_all)(offset, data)
    file.Close()


def run_reopen() -> None:
    offsets = range(WORLD.rank * BLOCK_BYTES, STEP_COUNT * WORLD.size * BLOCK_BYTES, WORLD.size * BLOCK_BYTES)
    for part in [offsets] if IS_ADVISED else [offsets[index : index + 1] for index in range(STEP_COUNT)]:
        write_blocks("data", part)


def run_views() -> None:
    file, length = MPI.File.Open(WORLD, "data", CREATE), 1024 * (STEP_COUNT if IS_ADVISED else 1)
    for offset in range(0, 1024 * STEP_COUNT, length):
        file.Set_view(WORLD.rank * 1024 * STEP_COUNT + offset)
        file.Write(bytes(length))
    file.Close()


def run_shared_pointer() -> None:
    file = MPI.File.Open(WORLD, "data", CREATE)
    for _ in range(200):
        (file.Write_ordered if IS_ADVISED else file.Write_shared)(bytes(100))
    file.Close()


def run_imbalance() -> None:
    offsets = range(0, 4 * STEP_COUNT * BLOCK_BYTES, BLOCK_BYTES)
    write_blocks(
        "data", offsets[WORLD.rank :: WORLD.size] if IS_ADVISED else offsets if WORLD.rank == 0 else range(0)
    )


def run_many_files() -> None:
    if IS_ADVISED:
        write_blocks("data", range(WORLD.rank, 502, WORLD.size), b"x")
        return
    for index in range(WORLD.rank, 502, WORLD.size):
        write_blocks(f"data{index}", range(1), b"x", MPI.COMM_SELF)


def run_locked_reads() -> None:
    write_blocks(UNCOUNTED_PATH, range(1))
    rename_file(UNCOUNTED_PATH, "data")
    file = MPI.File.Open(WORLD, "data", MPI.MODE_RDONLY if IS_ADVISED else MPI.MODE_RDWR)
    for _ in range(STEP_COUNT):
        file.Read_at(0, bytearray(BLOCK_BYTES))
    file.Close()


def write_two_phase(path: str, total_bytes: int) -> None:
    info, length = MPI.Info.Create(), total_bytes // WORLD.size
    info.Set("romio_cb_write", "enable")
    write_blocks(path, range(WORLD.rank * length, WORLD.rank * length + 1), bytes(length), info=info)


def mount_mock_lustre() -> str:
    """Sets mock.mount.magic of test/filesystems/mock.h, and returns MOCK_FILE."""
    ctypes.c_uint32.in_dll(ctypes.CDLL(None), "mock").value = 0x0BD00BD0
    return "mocked"


WORKLOADS: dict[str, Callable[[], None]] = {
    "independent_write": partial(run_verified, True, ROW_COUNT, IS_ADVISED),
    "independent_read": partial(run_verified, False, ROW_COUNT, IS_ADVISED),
    "collective_write": partial(run_verified, True, 128 if IS_ADVISED else 1, True),
    "collective_read": partial(run_verified, False, 128 if IS_ADVISED else 1, True),
    "sync": partial(run_verified, True, 64, True, ROW_COUNT if IS_ADVISED else 64),
    "reopen": run_reopen,
    "views": run_views,
    "resize": run_resize,
    "shared_pointer": run_shared_pointer,
    "imbalance": run_imbalance,
    "many_files": run_many_files,
    "locked_reads": run_locked_reads,
    "full_buffer": partial(write_two_phase, "data", 24 << 20),
    "small_stripes": lambda: write_two_phase(mount_mock_lustre(), 64 << 20),
    "single_stripe": lambda: write_blocks(
        mount_mock_lustre(), range(WORLD.rank << 20, 64 << 20, WORLD.size << 20), bytes(1 << 20)
    ),
}


def main() -> None:
    for directory in [Path(name).resolve() for name in sys.argv[3:]]:
        directory.mkdir(exist_ok=True)
        os.chdir(directory)
        WORKLOADS[directory.name]()


main()
