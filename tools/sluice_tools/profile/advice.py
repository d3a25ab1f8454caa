"""Tuning advice. Each rule examines one file, and reports only a significant cost. Code is in backticks.

test/tools/remedies/check.py follows each remedy, and counts the requests before and after."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ..command import format_count
from .clients import CLIENTS, MPI_IO
from .formatting import format_duration, format_size
from .records import DIRECTIONS, Json, is_collective

MIB = 2**20
SMALL_ACCESS_BYTES = 64 * 1024
STRIPING_MIN_BYTES = 64 * MIB
DEFAULT_CB_BUFFER_BYTES = 32 * MIB
# With this many calls for each request, small calls are being merged already.
MERGED_CALL_RATIO = 4
SIGNIFICANT_FRACTION = 0.3
# Files that take less time get no advice, because the possible gain is negligible.
MIN_FILE_SECONDS = 0.01
WRITE_BEHIND_REMEDY = (
    "Without a change to the program, `sluice run --write-behind` merges the writes that come between two"
    " MPI messages; a killed job then loses the latest ones."
)


def get_time_fraction(file: Json, seconds: float) -> float:
    total_seconds: float = sum(operation["seconds"] for operation in file["kinds"].values())
    return seconds / total_seconds if total_seconds else 0


def describe_hint(key: str, value: int) -> str:
    """A hints file works for every client, without a change to the program."""
    return f"put the line `{key} {value}` in a file, and export `ROMIO_HINTS` with its path."


def sum_sizes(rows: Sequence[Json], call_type: str, key: str) -> float:
    total: float = sum(row[call_type][key] for row in rows)
    return total


def get_small_sizes(file: Json, direction: str) -> list[Json]:
    return [row for row in file[direction]["sizes"] if row["from_bytes"] < SMALL_ACCESS_BYTES]


def describe_small_calls(file: Json, direction: str, call_type: str) -> str | None:
    """Describes the cost of the small calls of `call_type`, or returns None if it is insignificant."""
    call_count, byte_count, seconds = (
        sum_sizes(get_small_sizes(file, direction), call_type, key) for key in ("calls", "bytes", "seconds")
    )
    fraction = get_time_fraction(file, seconds)
    if call_count < 100 * file["ranks_recorded"] or fraction < SIGNIFICANT_FRACTION:
        return None
    mean_size = format_size(byte_count / call_count)
    return (
        f"{call_count:,} {call_type} {direction}s of {mean_size} on average take {fraction:.0%} of the time."
    )


def check_small_independent(file: Json, direction: str) -> str | None:
    finding = describe_small_calls(file, direction, "independent")
    totals, client = file[direction], CLIENTS[file["client"]]
    if not finding or (
        totals["requests"] and totals["requests"]["count"] < totals["calls"] / MERGED_CALL_RATIO
    ):
        return None
    small_bytes = sum_sizes(get_small_sizes(file, direction), "independent", "bytes")
    shared_bytes = file["kinds"].get(f"{direction}_shared", {"bytes": 0})["bytes"]
    sentences = [finding]
    if client != MPI_IO and sum_sizes(totals["sizes"], "collective", "bytes") > small_bytes:
        sentences.append("Most of the data is collective already, so these are probably metadata.")
    elif shared_bytes < small_bytes / 2:  # A file view cannot describe where a shared pointer will be.
        sentences.append(client.format_remedy(client.collective_remedy, direction))
        if direction == "read" and client.collective_read_note:
            sentences.append(client.collective_read_note)
    if direction == "write" and not file["write_behind"]:
        sentences.append(WRITE_BEHIND_REMEDY)
    return " ".join(sentences)


def check_small_collective(file: Json, direction: str) -> str | None:
    finding, client = describe_small_calls(file, direction, "collective"), CLIENTS[file["client"]]
    remedy = client.format_remedy(client.batching_remedy, direction)
    return finding and f"{finding} Each synchronizes all ranks: {remedy}"


def check_repetition(
    file: Json, operations: tuple[str, ...], remedy: str, is_direct: bool = False
) -> str | None:
    """With `is_direct`, only a program that calls MPI-IO itself can apply the remedy."""
    totals, client = (
        [file["kinds"][name] for name in operations if name in file["kinds"]],
        CLIENTS[file["client"]],
    )
    call_count = max((total["calls"] for total in totals), default=0) // file["ranks_recorded"]
    fraction = get_time_fraction(file, sum(total["seconds"] for total in totals))
    if call_count < 5 or fraction < SIGNIFICANT_FRACTION or (is_direct and client != MPI_IO):
        return None
    finding = f"{' and '.join(operations)}: {call_count:,} calls per rank take {fraction:.0%} of the time."
    return f"{finding} {remedy.format(sync_call=client.sync_call)}"


def check_slow_exchange(file: Json) -> str | None:
    if file["ranks"] == 1:
        return None
    phase_seconds = file["collective_seconds"]
    collective_seconds = sum(
        total["seconds"] for operation, total in file["kinds"].items() if is_collective(operation)
    )
    if (
        phase_seconds["exchange"] < 2 * phase_seconds["io"]
        or get_time_fraction(file, collective_seconds) < SIGNIFICANT_FRACTION
        or any(check_small_collective(file, direction) for direction in DIRECTIONS)
    ):
        return None
    finding = (
        f"In collective calls, the slowest rank spends {format_duration(phase_seconds['exchange'])} in exchange"
        f" and waiting, for {format_duration(phase_seconds['io'])} of I/O."
    )
    if file["route"]["collective"]["exchange"] == 0:
        return f"{finding} No data was exchanged, so that is the wait for ranks that arrive late."
    # A collective buffer has a quarter of cb_buffer_size. A larger one helps only if the rounds fill it.
    rounds, buffer_size = file["route"]["aggregator_rounds"], file["cb_buffer_size"]
    if buffer_size == 0 or rounds["bytes"] <= 0.75 * rounds["calls"] * buffer_size / 4:
        return f"{finding} That includes the wait for ranks that arrive late."
    hint = describe_hint("cb_buffer_size", max(4 * buffer_size, DEFAULT_CB_BUFFER_BYTES))
    return f"{finding} The collective buffer of each round is full. Enlarge it: {hint}"


def check_imbalance(file: Json) -> str | None:
    slowest = file["slowest_ranks"][0]
    if file["ranks_recorded"] < 2 or slowest["seconds"] < 3 * file["median_seconds"]:
        return None
    finding = (
        f"Rank {slowest['rank']} on {slowest['host']} takes {format_duration(slowest['seconds'])},"
        f" and the median rank {format_duration(file['median_seconds'])}."
    )
    verb, key = (
        ("reads", "bytes_read")
        if slowest["bytes_read"] > slowest["bytes_written"]
        else ("writes", "bytes_written")
    )
    if slowest[key] > 1.5 * file[key] / file["ranks_recorded"]:
        return f"{finding} It {verb} {slowest[key] / file[key]:.0%} of the bytes: spread them over the ranks."
    return f"{finding} It has no more data than the others: it waits for a late rank, or its node is slow."


def check_single_stripe(file: Json) -> str | None:
    if file["stripe_count"] != 1 or file["hosts"] == 1 or file["bytes_written"] < STRIPING_MIN_BYTES:
        return None
    return (
        f"{file['hosts']} nodes write to one storage target. Create a new file with more stripes:"
        f" {describe_hint('striping_factor', file['hosts'])}"
    )


def check_small_stripes(file: Json) -> str | None:
    requests, stripe_size = file["write"]["requests"], file["stripe_size"]
    if (
        file["stripe_count"] < 2
        or stripe_size >= MIB
        or min(file["bytes_written"], file["route"]["collective"]["exchange"]) < STRIPING_MIN_BYTES
        or not requests
        or requests["bytes"] > stripe_size * requests["count"]
    ):
        return None
    return (
        f"Stripes of {format_size(stripe_size)} split the writes into {requests['count']:,} requests."
        f" Create a new file with larger stripes: {describe_hint('striping_unit', 4 * MIB)}"
    )


def check_read_locking(file: Json) -> str | None:
    if not file["locking"] or file["bytes_written"] > 0 or file["bytes_read"] == 0:
        return None
    return "The file is only read, yet every access takes a lock. Open it read-only (`MPI_MODE_RDONLY`)."


# The operations, the remedy, and is_direct of check_repetition.
REPETITIONS = [
    (("sync",), "Each waits for the disk: call `{sync_call}` only at checkpoints.", False),
    (("open", "close"), "Keep the file open between uses.", False),
    (("set_view",), "Set one view that covers all the accesses, and transfer them together.", True),
    (("resize",), "Writes extend a file by themselves: set the size once, if at all.", True),
    (("write_shared",), "Where each rank has a record to write, use `MPI_File_write_ordered`.", True),
]

RULES: list[Callable[[Json], str | None]] = [
    *(partial(check_small_independent, direction=direction) for direction in DIRECTIONS),
    *(partial(check_small_collective, direction=direction) for direction in DIRECTIONS),
    check_slow_exchange,
    check_imbalance,
    *(
        partial(check_repetition, operations=operations, remedy=remedy, is_direct=is_direct)
        for operations, remedy, is_direct in REPETITIONS
    ),
    check_single_stripe,
    check_small_stripes,
    check_read_locking,
]


def get_file_advice(file: Json) -> list[str]:
    if file["seconds"] < MIN_FILE_SECONDS:
        return []
    return [text for rule in RULES if (text := rule(file))]


def get_run_advice(document: Json) -> list[str]:
    notes = []
    if document["unfinished_processes"]:
        processes = format_count(document["unfinished_processes"], "process")
        notes.append(f"{processes} did not finish, so the last calls are missing.")
    if any(file["ranks_recorded"] < file["ranks"] for file in document["files"]):
        notes.append("Some ranks wrote no record. Choose a profile directory that every node can write to.")
    if len(document["files"]) > 500:
        notes.append("Many files load a file system's metadata server. Let the ranks and steps share files.")
    return notes


def add_advice(document: Json) -> None:
    document["advice"] = get_run_advice(document)
    for file in document["files"]:
        file["advice"] = get_file_advice(file)
