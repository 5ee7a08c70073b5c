"""The worker's commands for a benchmark: stage one call, answer it, and time it."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from portproof.adapters.process.worker import sources
from portproof.adapters.process.worker.card import Card
from portproof.adapters.process.worker.staged import Change, Staged
from portproof.adapters.process.worker.stopwatch import COPY_BYTES, Call, Stopwatch, no_collection
from portproof.adapters.signals import timed

if TYPE_CHECKING:
    from portproof.adapters.process.worker.server import Server

_WARM_SECONDS = 0.05
_FLOOR_SAMPLES = 25
_COPY_SAMPLES = 7
#: NVML takes milliseconds to answer, so it is asked no more often than this.
_CARD_SECONDS = 0.2


def stage(
    server: Server, key: Sequence[str], arguments: dict[str, Any], kept: list[str]
) -> dict[str, Any]:
    """Convert, prepare and make the first call. `kept` names arguments that stay as they were."""
    state = server.state
    before = state.get("arguments", {})
    arguments = state["arguments"] = {**{name: before[name] for name in kept}, **arguments}
    del before
    state.pop("staged", None)
    state["card asked at"] = -_CARD_SECONDS
    stopwatch = state["stopwatch"] = state.get("stopwatch") or Stopwatch()
    staged = Staged(server.binding(key), arguments, stopwatch)
    if reason := staged.binding.declines(staged.given):
        return {"declined": reason}
    staged.call()
    server.tick()
    first = staged.first_answer()
    state["staged"] = staged
    return {**first, "clock": staged.clock.name}


@timed()
def answer(server: Server, change: Change) -> dict[str, Any]:
    """The staged call's answer after a change, by the path that is timed."""
    staged: Staged = server.state["staged"]
    staged.change(change)
    return staged.answer() if staged.changed else {"declined": True}


@timed()
def warm(server: Server, changes: list[Change]) -> dict[str, Any]:
    """Let caches, compilers and the clock settle.

    Returns about how long one call then takes, and what it costs with all that is done around it.
    """
    staged: Staged = server.state["staged"]
    left = iter(changes)

    def next_call() -> Call:
        server.tick()
        return staged.next_call(next(left))

    staged.clock.settle(next_call)
    times: list[float] = []
    costs: list[float] = []
    for change in left:
        server.tick()
        began = time.perf_counter()
        times.append(staged.measure(change)[0])
        costs.append(time.perf_counter() - began)
        if len(costs) > 1 and sum(costs[1:]) > _WARM_SECONDS:
            break
    return {"seconds": min(times), "cost": min(costs), "unheld": staged.clock.unheld}


@timed()
def sample(server: Server, changes: list[Change]) -> dict[str, Any]:
    """A call after each change: a row of `Staged.measure` for each."""
    staged: Staged = server.state["staged"]
    readings, repeats = [], 0
    with no_collection():
        for change in changes:
            server.tick()
            readings.append(staged.measure(change))
            repeats += not staged.changed
    card = _card_state(server.state) if staged.place == "gpu" else None
    return {"readings": np.array(readings), "repeats": repeats, "card": card}


@timed()
def context(server: Server, bandwidth: bool) -> dict[str, Any]:
    """The figures to read a time beside: an empty call, peak memory and, if asked, a large copy."""
    staged: Staged = server.state["staged"]
    clock, copies = staged.clock, server.state.setdefault("copy bandwidth", {})

    def median(call: Call, count: int) -> float:
        server.tick()
        return statistics.median([clock.time(call, 1) for _ in range(1 + count)][1:])

    copier = f"{clock.name} {clock.unheld} {staged.binding.tensors}"
    if bandwidth and copier not in copies:
        copies[copier] = 2 * COPY_BYTES / median(clock.copier(), _COPY_SAMPLES)
    return {
        "floor": median(lambda: None, _FLOOR_SAMPLES),
        "peak_bytes": clock.peak_bytes(staged.call()),
        "copy_bandwidth": copies[copier] if bandwidth else None,
    }


@timed()
def files(server: Server, change: Change) -> dict[str, Any]:
    """The user's files that one more call runs."""
    staged: Staged = server.state["staged"]
    staged.change(change)
    return sources.of_call(staged.binding.function, staged.answer)


def _card_state(state: dict[str, Any]) -> dict[str, Any] | None:
    if "card" not in state:
        state["card"] = None
        with contextlib.suppress(OSError):
            state["card"] = Card()
    card: Card | None = state["card"]
    if card is None or time.monotonic() - state["card asked at"] < _CARD_SECONDS:
        return None
    state["card asked at"] = time.monotonic()
    return card.state()
