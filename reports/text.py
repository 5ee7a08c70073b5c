"""Text from a backend or a user, made safe to show."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import Any

# Controls but for tab and newline, marks that reorder or break a line, lone surrogates, and the
# two code points that XML forbids.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)
# The first character of what GitHub Actions, Azure Pipelines or TeamCity would run from a log.
_COMMAND = re.compile(r"(?<!\S):(?=:[\w-]+(?: |::))|#(?=#(?:vso|teamcity)?\[)")


def printable(text: str) -> str:
    """`text` with all that could drive a terminal or a CI runner, or reorder a line, shown as
    Python escapes.

    Newlines and tabs stay. The result can be encoded as UTF-8, and is legal in XML.
    """
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return _COMMAND.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def without_home(value: Any) -> Any:
    """Text, or JSON values, with `~` for the user's home folder. Portproof expands that itself."""
    home = _home(os.path.expanduser("~"))

    def shortened(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shortened(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(shortened, value))
        return home.sub("~", value) if home and isinstance(value, str) and "/" in value else value

    return shortened(value)


@functools.cache
def _home(folder: str) -> re.Pattern[str] | None:
    """It matches at the start of a path, which may follow a compiler's -I or -L."""
    spellings = {path.rstrip("/") for path in (folder, os.path.realpath(folder))} - {""}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    is_known = spellings and os.path.isabs(folder)
    return (
        re.compile(rf"(?:(?<![\w.~-])|(?<=-[IL]))(?:{either})(?![\w-]|\.\w)") if is_known else None
    )


def one_line(text: str, limit: int = 1000) -> str:
    """`printable`, on one line of at most `limit` characters."""
    line = " ".join(part.strip() for part in printable(text).split("\n") if part.strip())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plural(number: int, noun: str) -> str:
    """Such as "1 clause" and "1,200 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], limit: int = 6) -> str:
    """Such as "a, b and c", or past the limit "a, b and 7 more"."""
    words = [*items[:limit], f"{len(items) - limit:,} more"] if len(items) > limit else items
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _scaled(value: float, units: Sequence[str]) -> str:
    for unit in units[:-1]:
        if abs(value) < 999.5:
            return f"{value:.3g} {unit}"
        value /= 1000
    return f"{value:.3g} {units[-1]}" if abs(value) < 999.5 else f"{value:,.0f} {units[-1]}"


def duration(seconds: float) -> str:
    """To three figures, such as "1.25 ms"."""
    return _scaled(seconds * 1e9, ("ns", "µs", "ms", "s"))


def size(count: float) -> str:
    """Bytes to three figures, such as "16.8 MB"."""
    return _scaled(count, ("B", "kB", "MB", "GB"))
