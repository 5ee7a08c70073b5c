"""A workload's inputs, which change from call to call so that no cache of results looks fast."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from portproof.adapters.process.protocol import wire
from portproof.conformance.discovery import registry
from portproof.fixtures.case import Case
from portproof.fixtures.workloads.shape import Ending, Workload, near

#: How many changes are made, within so long, to see how much they vary.
_FEWEST_PROBES, _PROBES, _PROBE_SECONDS = 4, 200, 0.02
#: How many smaller sizes are put to the reference, to find one that is valid.
_TRIES = 20


class Change(NamedTuple):
    """What a worker does to its buffers before a call."""

    arguments: dict[str, Any]
    #: New last elements for these arguments.
    endings: dict[str, Any]


class Inputs:
    def __init__(self, workload: Workload, seed: int, turn: int = 0) -> None:
        self.workload, self._seed = workload, seed
        #: The first call's arguments.
        self.case = workload.case(seed)
        self._rng = np.random.default_rng([seed % 2**64, 1 + turn])
        self._vary: Callable[[Case, np.random.Generator], Mapping[str, Any]] = workload.shape.vary
        self._probe()
        if not self.varied and all(map(np.isscalar, self.case.values())):
            self._vary = functools.partial(_smaller, registry.op(workload.op).reference)
            self._probe()

    def _probe(self) -> None:
        rng, began = np.random.default_rng(0), time.thread_time()
        digests: list[bytes] = []
        spent = 0.0
        while len(digests) < _FEWEST_PROBES or (len(digests) < _PROBES and spent < _PROBE_SECONDS):
            self._last = self._change(self._vary(self.case, rng))
            digests.append(digest(self._last))
            spent = time.thread_time() - began
        #: Whether most of a worker's calls get inputs that it has not had.
        self.varied: bool = 2 * len(set(digests)) > len(digests)
        #: About how long it takes to make one change and to send it.
        self.seconds = max(spent / len(digests), 1e-6)

    def changes(self, count: int) -> list[Change]:
        return [self._change(self._vary(self.case, self._rng)) for _ in range(count)]

    def undo(self) -> Change:
        """The change that brings back `case`, leaving alone whatever the changes do."""
        case, endings = self.case, {}
        for name, ending in self._last.endings.items():
            whole = case[name] if isinstance(case[name], list) else case[name].reshape(-1)
            endings[name] = whole[len(whole) - len(ending) :]
        return Change({name: case[name] for name in self._last.arguments}, endings)

    @functools.cached_property
    def other(self) -> Case:
        """The workload with all its contents drawn anew."""
        return self.workload.case(self._seed + 1)

    def to_other(self) -> Change:
        return self._change(self.other)

    def _change(self, values: Mapping[str, Any]) -> Change:
        change = Change({}, {})
        for name, value in values.items():
            if isinstance(value, Ending):
                change.endings[name] = value.elements
            elif not (isinstance(value, np.ndarray) and value is self.case[name]):
                change.arguments[name] = value
        return change


def _smaller(reference: Callable[..., Any], case: Case, rng: np.random.Generator) -> Case:
    """For scalars with no `vary` of their own: the largest, a little less, where that is valid."""
    sizes = {name: value for name, value in case.items() if type(value) is int and value > 0}
    if not sizes:
        return Case()
    name = max(sizes, key=sizes.__getitem__)
    for _ in range(_TRIES):
        smaller = Case({name: near(rng, sizes[name])})
        with contextlib.suppress(Exception):
            reference(**case.but(**smaller))
            return smaller
    return Case({name: sizes[name]})


def digest(value: Any) -> bytes:
    found = hashlib.sha256()
    for piece in wire.encode(value):
        found.update(piece)
    return found.digest()
