"""Merges the ranks' records (written by ompi/profile/) into the contents of profile.json."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..command import escape_unprintable
from ..installation import ToolError
from .clients import identify_client
from .timeline import merge_timelines

Json = dict[str, Any]

# New keys keep these numbers. Older records lack those that are read with get().
FORMAT = 1
RECORD_FORMAT = 1
DIRECTIONS = ("write", "read")
REQUEST_KEYS = ("count", "bytes", "unaligned", "mapped")
SLOWEST_RANK_COUNT = 8
OTHER_FILES_LABEL = "(all files after a rank's first 1000)"
# These operations run on behalf of MPI calls, so including them in the totals would count their time twice.
INTERNAL_OPERATIONS = {"direct_io", "exchange", "aggregator_io", "worker_io", "worker_direct_io", "flush"}


class HistogramBin(NamedTuple):
    operation: str
    size: int
    calls: int
    bytes: int
    nanoseconds: int


class RankRecord(NamedTuple):
    """The record of one process for one file."""

    rank: int
    node: str
    libraries: list[str]
    record: Json
    bins: list[HistogramBin]


def is_data_operation(operation: str) -> bool:
    return "read" in operation or "write" in operation


def is_collective(operation: str) -> bool:
    return operation.endswith(("_all", "_ordered"))


def list_record_paths(directory: Path) -> list[Path]:
    """Matches the full name pattern, because the directory may also contain the user's own files."""
    name_pattern = re.compile(r"rank\d+\..*\.\d+\.[0-9a-f]+\.record")
    return sorted(path for path in directory.glob("*.record") if name_pattern.fullmatch(path.name))


def sum_bins(bins: Iterable[HistogramBin]) -> Json:
    bin_list = list(bins)
    return {
        "calls": sum(entry.calls for entry in bin_list),
        "bytes": sum(entry.bytes for entry in bin_list),
        "seconds": sum(entry.nanoseconds for entry in bin_list) / 1e9,
    }


def sum_data_bytes(bins: Iterable[HistogramBin]) -> Json:
    bin_list = list(bins)
    return {
        "bytes_read": sum(entry.bytes for entry in bin_list if "read" in entry.operation),
        "bytes_written": sum(entry.bytes for entry in bin_list if "write" in entry.operation),
    }


def sum_by_rank(rank_records: Sequence[RankRecord]) -> list[Json]:
    """Returns the totals of each rank, slowest first."""
    bins: dict[tuple[int, str], list[HistogramBin]] = defaultdict(list)
    for rank_record in rank_records:
        bins[rank_record.rank, rank_record.node] += (
            entry for entry in rank_record.bins if entry.operation not in INTERNAL_OPERATIONS
        )
    ranks: list[Json] = [
        {"rank": rank, "host": node, **sum_bins(rank_bins), **sum_data_bytes(rank_bins)}
        for (rank, node), rank_bins in bins.items()
    ]
    return sorted(ranks, key=lambda totals: -float(totals["seconds"]))


def get_route_bytes(bins: Sequence[HistogramBin]) -> Json:
    """Returns the number of bytes that took each I/O path."""

    def sum_bytes(*operations: str) -> int:
        return sum(entry.bytes for entry in bins if entry.operation in operations)

    collective = sum(entry.bytes for entry in bins if is_collective(entry.operation))
    nonblocking = sum(entry.bytes for entry in bins if entry.operation.startswith(("iread", "iwrite")))
    exchanged, worker = min(sum_bytes("exchange"), collective), sum_bytes("worker_io", "worker_direct_io")
    return {
        "collective": {"exchange": exchanged, "direct": collective - exchanged},
        "nonblocking": {"inline": max(nonblocking - worker, 0), "worker": worker},
        "aggregator_rounds": sum_bins(entry for entry in bins if entry.operation == "aggregator_io"),
        "worker_seconds": sum_bins(entry for entry in bins if entry.operation.startswith("worker_"))[
            "seconds"
        ],
    }


def get_collective_seconds(rank_records: Sequence[RankRecord]) -> Json:
    """The exchange time is the maximum total time over ranks, minus the maximum file system time."""
    total_ns: dict[int, int] = defaultdict(int)
    io_ns: dict[int, int] = defaultdict(int)
    for rank_record in rank_records:
        total_ns[rank_record.rank] += rank_record.record["collective_ns"]
        io_ns[rank_record.rank] += rank_record.record["collective_io_ns"]
    return {"exchange": (max(total_ns.values()) - max(io_ns.values())) / 1e9, "io": max(io_ns.values()) / 1e9}


def sum_by_operation(rank_records: Sequence[RankRecord]) -> Json:
    bins: dict[str, list[HistogramBin]] = defaultdict(list)
    rank_ns: dict[str, Counter[tuple[int, str]]] = defaultdict(Counter)
    for rank_record in rank_records:
        for entry in rank_record.bins:
            bins[entry.operation].append(entry)
            rank_ns[entry.operation][rank_record.rank, rank_record.node] += entry.nanoseconds
    return {
        escape_unprintable(name): {**sum_bins(bins[name]), "max_seconds": max(rank_ns[name].values()) / 1e9}
        for name in bins
        if name not in INTERNAL_OPERATIONS
    }


def sum_by_size(bins: Sequence[HistogramBin]) -> list[Json]:
    return [
        {
            "from_bytes": size,
            "independent": sum_bins(
                entry for entry in bins if entry.size == size and not is_collective(entry.operation)
            ),
            "collective": sum_bins(
                entry for entry in bins if entry.size == size and is_collective(entry.operation)
            ),
        }
        for size in sorted({entry.size for entry in bins})
    ]


def get_transfer_ns(bins: Sequence[HistogramBin], direction: str) -> int:
    """Returns the time of one rank's reads or writes of a file, with the work that follows the calls."""

    def sum_ns(*operations: str) -> int:
        return sum(entry.nanoseconds for entry in bins if entry.operation in operations)

    nonblocking = [entry for entry in bins if entry.operation.startswith(("iread", "iwrite"))]
    byte_share = sum(entry.bytes for entry in nonblocking if direction in entry.operation) / max(
        sum(entry.bytes for entry in nonblocking), 1
    )
    call_ns = sum(entry.nanoseconds for entry in bins if direction in entry.operation)
    call_ns += round(byte_share * max(sum_ns("worker_io", "worker_direct_io"), sum_ns("split_end")))
    # A flush of write-behind may be part of a call, so the two times cannot be added.
    return max(call_ns + sum_ns("sync"), sum_ns("flush")) if direction == "write" else call_ns


def describe_direction(rank_records: Sequence[RankRecord], direction: str) -> Json:
    """Returns the totals of the reads or of the writes."""
    bins = [entry for item in rank_records for entry in item.bins if direction in entry.operation]
    rank_ns: Counter[tuple[int, str]] = Counter()
    for rank_record in rank_records:
        rank_ns[rank_record.rank, rank_record.node] += get_transfer_ns(rank_record.bins, direction)
    totals, max_seconds = sum_bins(bins), max(rank_ns.values(), default=0) / 1e9
    requests = [rank_record.record.get(f"{direction}_requests") for rank_record in rank_records]
    return {
        "calls": totals["calls"],
        "bytes": totals["bytes"],
        "max_seconds": max_seconds,
        "bytes_per_second": totals["bytes"] / max_seconds if max_seconds else 0.0,
        "requests": (
            {key: sum(int(counts[key]) for counts in requests if counts) for key in REQUEST_KEYS}
            if all(requests)
            else None
        ),
        "sizes": sum_by_size(bins),
    }


def get_client_name(path: bytes, rank_records: Sequence[RankRecord]) -> str:
    signature = next(
        (item.record["signature"] for item in rank_records if item.record.get("signature")), None
    )
    libraries = {library for rank_record in rank_records for library in rank_record.libraries}
    return identify_client(signature, libraries, os.fsdecode(path)).name


def describe_file(path: bytes, rank_records: Sequence[RankRecord]) -> Json:
    largest_open = max(
        (rank_record.record for rank_record in rank_records), key=lambda record: int(record["ranks"])
    )
    bins = [entry for rank_record in rank_records for entry in rank_record.bins]
    ranks = sum_by_rank(rank_records)
    return {
        "path": escape_unprintable(os.fsdecode(path)) or OTHER_FILES_LABEL,
        "path_hex": path.hex(),
        "client": get_client_name(path, rank_records),
        "components": {key: escape_unprintable(name) for key, name in largest_open["components"].items()},
        **{key: int(largest_open[key]) for key in ("ranks", "hosts", "stripe_count")},
        **{key: int(largest_open.get(key, 0)) for key in ("stripe_size", "cb_buffer_size")},
        **{key: bool(largest_open[key]) for key in ("local", "locking")},
        "write_behind": bool(largest_open.get("write_behind")),
        "ranks_recorded": len(ranks),
        **sum_data_bytes(bins),
        "seconds": ranks[0]["seconds"],
        "median_seconds": ranks[len(ranks) // 2]["seconds"],
        **{direction: describe_direction(rank_records, direction) for direction in DIRECTIONS},
        "kinds": sum_by_operation(rank_records),
        "sizes": sum_by_size([entry for entry in bins if is_data_operation(entry.operation)]),
        "route": get_route_bytes(bins),
        "collective_seconds": get_collective_seconds(rank_records),
        "slowest_ranks": ranks[:SLOWEST_RANK_COUNT],
    }


def merge_records(processes: Sequence[Json]) -> Json:
    rank_records: dict[bytes, list[RankRecord]] = defaultdict(list)
    for process in processes:
        if process["format"] != RECORD_FORMAT:
            raise ToolError(f"the records have format {process['format']}, expected {RECORD_FORMAT}")
        node = escape_unprintable(process["host"])
        for record in process["files"]:
            bins = [
                HistogramBin(str(operation), *map(int, numbers)) for operation, *numbers in record["cells"]
            ]
            rank_record = RankRecord(int(process["rank"]), node, process.get("libraries", []), record, bins)
            rank_records[record["path"].encode("latin-1")].append(rank_record)
    all_records = [rank_record for item in rank_records.values() for rank_record in item]
    ranks = sum_by_rank(all_records)
    return {
        "format": FORMAT,
        "processes": len(processes),
        "unfinished_processes": sum(not process["finished"] for process in processes),
        "hosts": len({process["host"] for process in processes}),
        "elapsed_seconds": max(process["elapsed_ns"] for process in processes) / 1e9,
        "seconds": ranks[0]["seconds"] if ranks else 0.0,
        **{direction: describe_direction(all_records, direction) for direction in DIRECTIONS},
        "timeline": merge_timelines(processes),
        "files": sorted(
            (describe_file(*item) for item in rank_records.items()), key=lambda file: -float(file["seconds"])
        ),
    }


def load_profile(directory: Path) -> Json:
    processes = []
    for path in list_record_paths(directory):
        try:
            processes.append(json.loads(path.read_bytes()))
        except ValueError as error:
            raise ToolError(f"{escape_unprintable(path)} is not a valid profile record: remove it") from error
    if not processes:
        raise ToolError(
            f"there are no records in {escape_unprintable(directory)}: did the program open a file with Sluice?"
            " PnetCDF 1.15 does so only with PNETCDF_HINTS=nc_driver=mpiio."
        )
    try:
        return merge_records(processes)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ToolError(f"a record in {escape_unprintable(directory)} is corrupt ({error!r})") from error
