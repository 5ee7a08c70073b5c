"""Text from a backend or a user, made safe to show."""

from __future__ import annotations

import re

# Controls but for tab and newline, marks that reorder or break a line, lone surrogates, and the
# two code points that XML forbids.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text` with all that could drive a terminal or reorder a line shown as Python escapes.

    Newlines and tabs stay. The result can be encoded as UTF-8, and is legal in XML.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 1000) -> str:
    """`printable`, on one line of at most `limit` characters."""
    line = " ".join(part.strip() for part in printable(text).split("\n") if part.strip())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plural(number: int, noun: str) -> str:
    """Such as "1 clause" and "1,200 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
