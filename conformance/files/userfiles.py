"""Reading the files that people write, however their editor saved them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tomli
import webencodings

from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.files.bounds import bounded
from portproof.reports.text import size

LARGEST_TOML = 4_000_000


def read_text(path: Path, largest: int) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, of at most `largest` bytes."""
    data = bytearray()
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > largest
            # In pieces: a pipe has no size, and one read of `largest` reserves all of it.
            while not too_large and (piece := file.read(2**20)):
                data += piece
                too_large = len(data) > largest
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    if too_large:
        raise UsageError(f"{path} is larger than the limit of {size(largest)}")
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text ({error}); save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, largest: int = LARGEST_TOML) -> dict[str, Any]:
    return parse_toml(read_text(path, largest), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        with bounded(f"reading {path}", seconds=10):
            return dict(tomli.loads(text))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def require_keys(table: Any, allowed: Collection[str], required: Collection[str] = ()) -> None:
    """Refuse what is not a table, has a key that is not allowed, or lacks one that is required."""
    if not isinstance(table, Mapping):
        raise UsageError(f"a table of keys and values was expected, not {type(table).__name__}")
    for key in table:
        if key not in allowed:
            raise unknown("key", key, allowed)
    for key in required:
        if key not in table:
            raise UsageError(f"the key {key!r} is missing")


def require_format(document: Mapping[str, Any], newest: int) -> None:
    found = document.get("format", 1)
    if type(found) is not int or found < 1:
        raise UsageError(f"its format is {found!r}, which is not a format's number")
    if found > newest:
        raise UsageError(f"it has format {found}, which needs a newer Portproof than this")
