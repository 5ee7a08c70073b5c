"""The worker's commands for a benchmark: stage one call, answer it, and time it."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from portproof.adapters.signals import timed
from portproof.adapters.worker import clocks
from portproof.adapters.worker.binding import Binding
from portproof.adapters.worker.places import Watch

if TYPE_CHECKING:
    from portproof.adapters.worker.server import Server

_WARM_CALLS = 30
_WARM_SECONDS = 0.05
_FLOOR_SAMPLES = 9
_COPY_SAMPLES = 7


@dataclass
class _Staged:
    binding: Binding
    call: Callable[[], Any]
    clock: clocks.Clock


def stage(
    server: Server, key: Sequence[str], arguments: dict[str, Any], kept: list[str]
) -> dict[str, Any]:
    """Convert, prepare and make the first call. `kept` names arguments that stay as they were."""
    before = server.state.get("arguments", {})
    arguments = server.state["arguments"] = {**{name: before[name] for name in kept}, **arguments}
    del before
    server.state.pop("staged", None)
    binding = server.binding(key)
    converted = binding.convert(arguments)
    if reason := binding.declines(converted):
        return {"declined": reason}
    call = binding.bind(converted)
    binding.synchronize()
    server.tick()
    raw, first = _answer(binding, call)
    if isinstance(raw, Iterator):  # A generator does its work only when it is read.
        lazy, call = call, lambda: list(lazy())
    clock = clocks.choose(binding, first["place"])
    server.state["staged"] = _Staged(binding, call, clock)
    return {**first, "clock": clock.name}


@timed()
def answer(server: Server) -> dict[str, Any]:
    """The staged call's answer once more, by the path that is timed."""
    staged: _Staged = server.state["staged"]
    return _answer(staged.binding, staged.call)[1]


@timed()
def warm(server: Server) -> float:
    """Let caches and compilers settle. Returns about how long one call then takes."""
    staged: _Staged = server.state["staged"]
    times: list[float] = []
    while len(times) < 2 or (len(times) < _WARM_CALLS and sum(times[1:]) < _WARM_SECONDS):
        server.tick()
        times.append(staged.clock.time(staged.call, 1))
    return min(times)


@timed()
def sample(server: Server, count: int, calls: int, lead_in: bool) -> list[float]:
    """`count` samples, each the mean of `calls` calls. A lead-in absorbs the cost of waking."""
    staged: _Staged = server.state["staged"]
    return _samples(server, staged.call, lead_in + count, calls)[lead_in:]


@timed()
def context(server: Server, calls: int, bandwidth: bool) -> dict[str, Any]:
    """The figures to read a time beside: an empty call, peak memory and, if asked, a large copy."""
    staged: _Staged = server.state["staged"]
    clock, copies = staged.clock, server.state.setdefault("copy bandwidth", {})
    copier = f"{clock.name} {staged.binding.tensors}"
    if bandwidth and copier not in copies:
        copy = clock.copier()
        seconds = _samples(server, copy, 1 + _COPY_SAMPLES, 1)[1:]
        copies[copier] = 2 * clocks.COPY_BYTES / statistics.median(seconds)
    return {
        "floor": statistics.median(_samples(server, lambda: None, _FLOOR_SAMPLES, calls)),
        "peak_bytes": clock.peak_bytes(staged.call),
        "copy_bandwidth": copies[copier] if bandwidth else None,
    }


def _answer(binding: Binding, call: Callable[[], Any]) -> tuple[Any, dict[str, Any]]:
    watch = Watch()
    raw = call()
    binding.synchronize()
    return raw, {"value": binding.collect(raw), "place": watch.place()}


def _samples(server: Server, call: Callable[[], Any], count: int, calls: int) -> list[float]:
    clock: clocks.Clock = server.state["staged"].clock
    samples = []
    for _ in range(count):
        server.tick()
        samples.append(clock.time(call, calls))
    return samples
