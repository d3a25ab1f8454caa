"""advice.py SLUICE: tests the advice of `sluice profile --load` on both sides of each rule's thresholds."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HistogramBin = tuple[str, int, int, int, int]
MIB = 2**20


def make_bin(operation: str, count: int, size: int = 0, ms: float = 1000) -> HistogramBin:
    """`size` is the bytes per call, and must be a power of 4. `ms` is the total time of all calls."""
    return operation, size, count, count * size, int(ms * 1e6)


def make_large_bin(ms: float = 1000, count: int = 8, operation: str = "write") -> HistogramBin:
    return make_bin(operation, count, 16 * MIB, ms)


def make_record(*bins: HistogramBin, io_ms: float | None = None, **attributes: Any) -> Json:
    """Returns one rank's record of one file. Without io_ms, collective calls spend all their time in I/O."""
    collective_ns = sum(entry[-1] for entry in bins if entry[0].endswith("_all"))
    return {
        "components": {"fs": "ufs", "fbtl": "posix", "fcoll": "two_phase", "sharedfp": "sm"},
        **{"ranks": 4, "hosts": 1, "local": 1, "locking": 0, "stripe_count": 0, **attributes},
        "collective_ns": collective_ns,
        "collective_io_ns": collective_ns if io_ms is None else int(io_ms * 1e6),
        "cells": bins,
    }


def make_records(*bins: HistogramBin, io_ms: float | None = None, **attributes: Any) -> list[Json]:
    return [make_record(*bins, io_ms=io_ms, **attributes)] * int(attributes.get("ranks", 4))


def make_requests(count: int, size: int) -> Json:
    return {"count": count, "bytes": count * size, "unaligned": 0, "mapped": 0}


SMALL_WRITES, COLLECTIVE_WRITES = make_bin("write", 100, 256), make_large_bin(operation="write_all")
EXCHANGE, OTHER_RANKS = make_large_bin(operation="exchange"), [make_record(make_large_bin())] * 3
ROUNDS = make_large_bin(operation="aggregator_io")


def make_striped_records(stripe_size: int, request_size: int) -> list[Json]:
    requests = make_requests(128 * MIB // request_size, request_size)
    return make_records(
        COLLECTIVE_WRITES, EXCHANGE, stripe_count=2, stripe_size=stripe_size, write_requests=requests
    )


# Each case has a name, the ranks' records, and a substring of the only expected advice, or None.
FILE_CASES: list[tuple[str, list[Json], str | None]] = [
    (
        "clean",
        make_records(
            make_bin("open", 1, ms=5), make_large_bin(), COLLECTIVE_WRITES, make_bin("close", 1, ms=5)
        ),
        None,
    ),
    ("small", make_records(SMALL_WRITES), "400 independent writes of 256 B on average take 100%"),
    ("small, unbuffered", make_records(SMALL_WRITES), "`sluice run --write-behind`"),
    ("small reads", make_records(make_bin("read", 100, 256)), "in one `MPI_File_read_all`"),
    (
        "small, few of each direction",
        make_records(make_bin("write", 99, 256), make_bin("read", 99, 256)),
        None,
    ),
    ("small, merged", make_records(SMALL_WRITES, write_requests=make_requests(24, 1024)), None),
    (
        "small, not merged",
        make_records(SMALL_WRITES, write_requests=make_requests(25, 1024)),
        "400 independent",
    ),
    (
        "small, beside collective data",
        make_records(SMALL_WRITES, COLLECTIVE_WRITES, signature="hdf5"),
        "probably metadata",
    ),
    ("views of a library", make_records(make_bin("set_view", 5), make_large_bin(), signature="hdf5"), None),
    ("small, few", make_records(make_bin("write", 99, 256)), None),
    ("small, small fraction", make_records(SMALL_WRITES, make_large_bin(3000)), None),
    ("small, negligible time", make_records(make_bin("write", 100, 256, ms=9)), None),
    ("not small", make_records(make_bin("write", 100, 65536)), None),
    (
        "small collective",
        make_records(make_bin("read_all", 100, 64), io_ms=1),
        "400 collective reads of 64 B",
    ),
    ("small collective, few", make_records(make_bin("read_all", 99, 64)), None),
    (
        "exchange, full buffer",
        make_records(COLLECTIVE_WRITES, EXCHANGE, ROUNDS, io_ms=250, cb_buffer_size=64 * MIB),
        f"`cb_buffer_size {256 * MIB}`",
    ),
    (
        "exchange, buffer half full",
        make_records(COLLECTIVE_WRITES, EXCHANGE, ROUNDS, io_ms=250, cb_buffer_size=128 * MIB),
        "includes the wait",
    ),
    ("exchange, below threshold", make_records(COLLECTIVE_WRITES, EXCHANGE, io_ms=400), None),
    (
        "exchange, small fraction",
        make_records(COLLECTIVE_WRITES, EXCHANGE, make_large_bin(3000), io_ms=250),
        None,
    ),
    (
        "waiting",
        make_records(COLLECTIVE_WRITES, io_ms=250),
        "750 ms in exchange and waiting, for 250 ms of I/O. No data",
    ),
    ("waiting, single rank", make_records(COLLECTIVE_WRITES, io_ms=250, ranks=1), None),
    ("loaded rank", [*OTHER_RANKS, make_record(make_large_bin(3000, 24))], "It writes 50% of the bytes"),
    (
        "slow rank",
        [*OTHER_RANKS, make_record(make_large_bin(3000))],
        "Rank 3 on node takes 3 s, and the median rank 1 s. It has",
    ),
    ("slow rank, below threshold", [*OTHER_RANKS, make_record(make_large_bin(2900))], None),
    ("one stripe", make_records(make_large_bin(count=1), hosts=2, stripe_count=1), "`striping_factor 2`"),
    ("one stripe, little data", make_records(make_bin("write", 15, MIB), hosts=2, stripe_count=1), None),
    ("one stripe, one node", make_records(make_large_bin(count=16), stripe_count=1), None),
    ("two stripes", make_records(make_large_bin(count=16), hosts=2, stripe_count=2), None),
    ("small stripes", make_striped_records(MIB // 2, MIB // 2), "`striping_unit 4194304`"),
    ("small stripes, large requests", make_striped_records(MIB // 2, MIB), None),
    ("large stripes", make_striped_records(MIB, MIB), None),
    ("locked reads", make_records(make_large_bin(operation="read"), locking=1), "MPI_MODE_RDONLY"),
    ("locked writes", make_records(make_large_bin(operation="read"), make_large_bin(), locking=1), None),
    ("locked, not accessed", make_records(make_bin("open", 1), locking=1), None),
    ("unlocked reads", make_records(make_large_bin(operation="read")), None),
]
for operation, remedy in {
    "sync": "call `MPI_File_sync` only at checkpoints",
    "open": "Keep the file open",
    "close": "Keep the file open",
    "set_view": "Set one view",
    "resize": "set the size once",
    "write_shared": "MPI_File_write_ordered",
}.items():
    FILE_CASES += [
        (operation, make_records(make_bin(operation, 5), make_large_bin()), remedy),
        (f"{operation}, few", make_records(make_bin(operation, 4), make_large_bin()), None),
        (f"{operation}, small fraction", make_records(make_bin(operation, 5), make_large_bin(3000)), None),
    ]


# The loaded libraries, and the expected client of each path and signature.
CLIENT_CASES: list[tuple[list[str], list[tuple[str, str | None, str]]]] = [
    (
        [],
        [
            ("a", "hdf5", "HDF5"),
            ("b", "cdf", "PnetCDF"),
            ("c.h5", "other", "MPI-IO"),
            ("d.h5", None, "MPI-IO"),
        ],
    ),
    (["h5py", "hdf5"], [("a.nc", "hdf5", "h5py"), ("b.h5", None, "h5py"), ("c", None, "MPI-IO")]),
    (["hdf5", "netcdf"], [("a", "hdf5", "netCDF-4"), ("b.H5", "hdf5", "HDF5"), ("c.nc", None, "netCDF-4")]),
    (
        ["h5py", "hdf5", "netcdf", "netcdf4-python"],
        [("a", "hdf5", "h5py"), ("b.nc", "hdf5", "netcdf4-python")],
    ),
    (["hdf5", "pnetcdf"], [("a.nc", None, "PnetCDF"), ("b.h5", None, "HDF5")]),
]


def load_profile(
    name: str, files: dict[str, list[Json]], finished: bool, libraries: Sequence[str] = ()
) -> Json:
    directory = Path(name)
    directory.mkdir()
    for rank in range(max(map(len, files.values()))):
        rank_files = [
            {"path": path, **records[rank]} for path, records in files.items() if rank < len(records)
        ]
        process = {"format": 1, "rank": rank, "host": "node", "finished": finished, "elapsed_ns": 10**12}
        (directory / f"rank{rank}.node.1.1.record").write_text(
            json.dumps({**process, "libraries": libraries, "files": rank_files})
        )
    subprocess.run([sys.argv[1], "profile", "--load", name], check=True, stdout=subprocess.DEVNULL)
    document: Json = json.loads((directory / "profile.json").read_text())
    return document


def check_advice(name: str, advice: Sequence[str], expected: str | None) -> bool:
    passed = len(advice) == 1 and expected in advice[0] if expected else not advice
    if not passed:
        print(f"{name}: expected {expected!r}, actual {advice}")
    return passed


def main() -> int:
    document = load_profile("files", {name: records for name, records, _ in FILE_CASES}, True)
    actual = {file["path"]: file["advice"] for file in document["files"]}
    results = [check_advice(name, actual[name], expected) for name, _, expected in FILE_CASES]

    clean_records = make_records(make_large_bin())
    run_cases: list[tuple[str, dict[str, list[Json]], bool, str | None]] = [
        ("500 files", {str(index): clean_records for index in range(500)}, True, None),
        ("501 files", {str(index): clean_records for index in range(501)}, True, "metadata server"),
        ("killed", {"data": clean_records}, False, "4 processes did not finish"),
        ("lost record", {"data": clean_records[:3]}, True, "Some ranks wrote no record"),
    ]
    for name, files, finished, expected in run_cases:
        results.append(check_advice(name, load_profile(name, files, finished)["advice"], expected))
    for index, (libraries, cases) in enumerate(CLIENT_CASES):
        files = {path: make_records(signature=signature) for path, signature, _ in cases}
        document = load_profile(f"clients{index}", files, True, libraries)
        clients = {file["path"]: file["client"] for file in document["files"]}
        results += [check_advice(f"{libraries} {path}", [clients[path]], client) for path, _, client in cases]
    print(f"{sum(results)} of {len(results)} cases passed")
    return 0 if all(results) else 1


sys.exit(main())
