"""Calls on tables too large to copy, where only a want of memory or time excuses a backend."""

from __future__ import annotations

import re
from collections.abc import Callable

from portproof.adapters.process.host.session import Outcome, Session
from portproof.adapters.process.protocol.messages import Capped, Trouble
from portproof.adapters.process.protocol.sparse import ALLOWANCE

#: How Python, C++, Rust, torch, XLA and the host itself say that memory ran out.
_NO_MEMORY = re.compile(
    r"MemoryError|bad_alloc|out of memory|want of memory|GiB of memory|RESOURCE_EXHAUSTED"
    r"|(cannot|can't|unable to|failed to) allocate|allocation of \d+ bytes failed",
    re.IGNORECASE,
)


def call(session: Session, send: Callable[..., list[Outcome]], most: int) -> list[Outcome]:
    """Send one call, given its mode. Raises `Capped` if it ran out of memory or time.

    At first large allocations fail, which costs nothing. But C code may then abort without a word,
    just as it does on a wrong offset. So such a call is made again with its allocations granted,
    while the host watches how much of them it fills.
    """
    try:
        outcomes = send("sparse", most=most)
    except Trouble as trouble:
        _spare(trouble)
    else:
        last = outcomes[-1]
        if not isinstance(last, Trouble) or last.kind != "raised":
            return outcomes
        _spare(last)
        if not session.watches_memory:
            return outcomes
    try:
        outcomes = send("plain", most=most, more_memory=ALLOWANCE)
    except Trouble as trouble:
        _spare(trouble)
        raise
    if isinstance(outcomes[-1], Trouble):
        _spare(outcomes[-1])
    return outcomes


def _spare(trouble: Trouble) -> None:
    said = (
        [trouble.message, trouble.detail or ""] if trouble.kind == "crashed" else [trouble.message]
    )
    if trouble.kind == "hung" or (trouble.kind != "fault" and any(map(_NO_MEMORY.search, said))):
        raise Capped(f"a table too large to copy got no answer ({trouble.message})")
