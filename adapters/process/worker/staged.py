"""A call that is ready to be timed over and over, each time on other inputs."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from portproof.adapters.process.protocol import values
from portproof.adapters.process.worker import storage
from portproof.adapters.process.worker.binding import Binding, finished
from portproof.adapters.process.worker.clocks import Wall, choose
from portproof.adapters.process.worker.places import Watch
from portproof.adapters.process.worker.stopwatch import Call, Clock, Stopwatch
from portproof.adapters.signals import Place

#: New values for some arguments, and new last elements for others.
Change = Sequence[Mapping[str, Any]]
_SCALARS = (int, float, str, type(None))


class Staged:
    def __init__(self, binding: Binding, arguments: Mapping[str, Any], watch: Stopwatch) -> None:
        self.binding, self._stopwatch = binding, watch
        self._buffers = binding.before_hook(arguments)
        #: The buffers as the function gets them, after any hook.
        self.given = dict(binding.through_hook(self._buffers))
        self._scalars = {n: v for n, v in arguments.items() if isinstance(v, _SCALARS)}
        self._prepared: Any = None
        self._yields = False
        #: The type of a result that leaves no work for later. None if this call's results do.
        self._complete: type | None = None
        #: Whether the last change took effect.
        self.changed = True
        self.place: Place = "cpu"
        self.clock: Clock = Wall(binding, self.place, watch)

    def first_answer(self) -> dict[str, Any]:
        """Make the first call, and learn from it how to time the others."""
        raw, answer = self._answer()
        self._yields = isinstance(raw, Iterator)  # A generator works only when it is read.
        self._complete = list if self._yields else type(raw) if _is_complete(raw) else None
        self.place = answer["place"]
        self.clock = choose(self.binding, self.place, self._stopwatch)
        return answer

    def answer(self) -> dict[str, Any]:
        return self._answer()[1]

    def change(self, change: Change) -> None:
        """Put new contents in the same buffers, as a server does between requests."""
        arguments, endings = map(self.binding.before_hook, change)
        for name, value in arguments.items():
            self._put(name, value)
        for name, ending in endings.items():
            whole = self._buffers[name]
            whole = whole if isinstance(whole, list) else whole.reshape(-1)
            whole[len(whole) - len(ending) :] = ending
            self._put(name, self._buffers[name])
        self.changed = not self.binding.declines(self.given)
        if not self.changed:  # Such as a port that takes only whole seconds.
            for name, value in self._scalars.items():
                self._put(name, value)
        self.binding.synchronize()

    def call(self) -> Call:
        """The backend's call on the buffers as they are now."""
        if self._prepared is None:
            self._prepare()
            self.binding.synchronize()
        call = self.binding.bind(self.given, self._prepared)
        return (lambda: list(call())) if self._yields else call

    def next_call(self, change: Change) -> Call:
        self.change(change)
        return self.call()

    def measure(self, change: Change) -> tuple[float, float, float, float]:
        """One call's seconds: its own, the host's, those outside it, and those spent waiting.

        Outside it are a `prepare_` step that takes what has changed, and whatever it takes to turn
        the call's result into numbers. Waiting is for a core that another process had.
        """
        stopwatch, synchronize = self._stopwatch, self.binding.synchronize
        self.change(change)
        stopwatch.waited = outside = 0.0
        if self._prepared is None:
            outside += stopwatch.time(self._prepare, synchronize)[1]
        raw, seconds, host = self.clock.once(self.call())
        if type(raw) is not self._complete:
            raw, finishing = stopwatch.time(functools.partial(finished, raw), synchronize)
            outside += finishing
            if not _is_complete(raw):
                outside += stopwatch.time(functools.partial(self.binding.collect, raw))[1]
        return seconds, host, outside, stopwatch.waited

    def _put(self, name: str, value: Any) -> None:
        old = self._buffers[name]
        if isinstance(value, _SCALARS):
            if value == old:
                return
            self._buffers[name] = self.given[name] = value
        else:
            if value is not old:
                is_array = isinstance(value, np.ndarray) or values.is_tensor(value)
                self._buffers[name] = storage.refill(old, value) if is_array else value
            self.given.update(self.binding.through_hook({name: self._buffers[name]}))
        if name in self.binding.weights:
            self._prepared = None

    def _prepare(self) -> None:
        self._prepared = self.binding.prepare(self.given)

    def _answer(self) -> tuple[Any, dict[str, Any]]:
        call = self.call()
        watch = Watch()
        raw = call()
        self.binding.synchronize()
        return raw, {"value": self.binding.collect(raw), "place": watch.place()}


def _is_complete(result: Any) -> bool:
    """Whether it is all numbers and arrays. Any other object may do its work when it is read."""
    if type(result) in (list, tuple, dict, set) or (
        isinstance(result, tuple) and hasattr(result, "_fields")
    ):
        return all(map(_is_complete, result.values() if type(result) is dict else result))
    return isinstance(result, (*_SCALARS, np.ndarray, np.generic)) or values.is_tensor(result)
