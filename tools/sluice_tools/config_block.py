"""The marked block that `sluice enable` appends to a configuration file, and `sluice disable` removes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from .installation import ToolError

BEGIN_MARKER, END_MARKER = b"# BEGIN sluice enable", b"# END sluice enable"
# Tags on the BEGIN line, which let disable restore the exact state before enable.
NEW_FILE_TAG, NEWLINE_ADDED_TAG = b" [new file]", b" [newline added]"
BLOCK = re.compile(
    rb"^%b([^\n]*)\n(?:(?!%b)[^\n]*\n)*?%b[^\n]*\n?" % (BEGIN_MARKER, BEGIN_MARKER, END_MARKER), re.MULTILINE
)


def find_block(text: bytes | None) -> bytes | None:
    block = BLOCK.search(text or b"")
    return block[0] if block else None


def remove_block(path: Path, text: bytes | None) -> bytes | None:
    """In both `text` and the result, None means that the file `path` does not exist."""
    while text is not None and (block := BLOCK.search(text)):
        before, after = text[: block.start()], text[block.end() :]
        if NEWLINE_ADDED_TAG in block[1] and not after:
            before = before.removesuffix(b"\n")
        text = None if NEW_FILE_TAG in block[1] and not before + after else before + after
    if text and (BEGIN_MARKER in text or END_MARKER in text):
        raise ToolError(
            f'{path} has only one of the lines "{BEGIN_MARKER.decode()}" and'
            f' "{END_MARKER.decode()}": delete the rest of that block, and try again'
        )
    return text


def append_block(text: bytes | None, comment: str, lines: Sequence[str]) -> bytes:
    """The block's lines always end in LF, because Open MPI treats a CR as part of the value."""
    other_text = text or b""
    lacks_newline = other_text and not other_text.endswith(b"\n")
    tag = NEW_FILE_TAG if text is None else NEWLINE_ADDED_TAG if lacks_newline else b""
    block = [BEGIN_MARKER + f": {comment}".encode() + tag, *map(os.fsencode, lines), END_MARKER, b""]
    return other_text + (b"\n" if lacks_newline else b"") + b"\n".join(block)
