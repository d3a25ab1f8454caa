"""Formatting that the summary, the advice and the HTML page share."""

from __future__ import annotations

from .records import Json


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            break
        size /= 1024
    else:
        unit = "PiB"
    return f"{size:.{3 if size < 999 else 4}g} {unit}"


def format_duration(seconds: float) -> str:
    if seconds >= 99.5 or seconds == 0:
        return f"{seconds:,.0f} s"
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def format_components(file: Json) -> list[str]:
    names = [f"{framework} {name}" for framework, name in file["components"].items()]
    return names + ["write-behind"] * bool(file["write_behind"])


def format_bandwidth(totals: Json) -> str:
    return f"{format_size(totals['bytes_per_second'])}/s"


def format_percentage(part: int, total: int) -> str:
    """Only none is 0%, and only all is 100%."""
    return f"{min(max(part / total, 0.01), 0.99) if 0 < part < total else int(part > 0):.0%}"


def format_alignment_unit(file: Json) -> str:
    """Corresponds to sluice_fbtl_count_request."""
    return f"{format_size(file['stripe_size'])} stripes" if file["stripe_size"] > 0 else "4 KiB blocks"


def sort_operations_by_time(file: Json) -> list[tuple[str, Json]]:
    return sorted(file["kinds"].items(), key=lambda item: -float(item[1]["max_seconds"]))
