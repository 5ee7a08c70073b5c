"""What a function's name says: `[prepare_]OP[_FACET][__ENTRY]`."""

from __future__ import annotations

from collections.abc import Iterable

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN
from portproof.adapters.process.protocol.messages import Key

PREPARE = "prepare_"


def stem(name: str) -> str:
    """The op and facet alone."""
    return name.removeprefix(PREPARE).partition("__")[0]


def key_of(name: str, ops: Iterable[str]) -> Key | None:
    """The function that this name stands for. Where two ops fit, the longer name wins."""
    words = stem(name)
    op = max((op for op in ops if f"{words}_".startswith(f"{op}_")), key=len, default=None)
    if op is None:
        return None
    return Key(op, name.partition("__")[2] or DEFAULT_ENTRY, words[len(op) + 1 :] or MAIN)
