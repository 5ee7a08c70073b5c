"""What the CPU's clock and the GPU's have in common."""

from __future__ import annotations

import contextlib
import gc
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from time import perf_counter_ns
from typing import Any

#: The size of the copy that shows the memory's bandwidth. No cache holds its two buffers.
COPY_BYTES = 256 * 2**20
#: In nanoseconds. Losing the core to another process takes longer than this.
_LONG = 100_000

Call = Callable[[], Any]


class Clock(ABC):
    name: str
    #: On a GPU: why the launch cannot be kept out of the call's time, if it cannot.
    unheld: str | None = None

    def settle(self, next_call: Callable[[], Call]) -> None:  # noqa: B027
        """Learn what it takes to time calls like these, from at most nine of them."""

    @abstractmethod
    def once(self, call: Call) -> tuple[Any, float, float]:
        """The result, the call's seconds and, where those are the GPU's alone, the host's."""

    def time(self, call: Call, calls: int) -> float:
        """The mean seconds of so many calls."""
        with no_collection():
            return sum(self.once(call)[1] for _ in range(calls)) / calls

    @abstractmethod
    def peak_bytes(self, call: Call) -> int | None:
        """The most memory that one call adds, its result included. None when it cannot be seen."""

    @abstractmethod
    def copier(self) -> Call:
        """A call that copies `COPY_BYTES` in the same memory."""


class Stopwatch:
    """The wall clock. On Linux it also knows how much of a time went to other processes."""

    def __init__(self) -> None:
        #: Of all the seconds measured, those that this thread spent waiting for a core.
        self.waited = 0.0
        self._schedule: int | None = None
        with contextlib.suppress(OSError):
            self._schedule = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        self._total_wait = self._looked_at = 0

    def time(self, call: Call, then: Call = tuple) -> tuple[Any, float]:
        """The call's result, and the seconds that it and `then` took."""
        if perf_counter_ns() - self._looked_at > _LONG:
            self._new_wait()
        start = perf_counter_ns()
        result = call()
        then()
        elapsed = perf_counter_ns() - start
        if elapsed > _LONG:
            self.waited += min(self._new_wait(), elapsed) / 1e9
        return result, max(elapsed, 1) / 1e9

    def _new_wait(self) -> int:
        before = self._total_wait
        if self._schedule is not None:
            self._total_wait = int(os.pread(self._schedule, 100, 0).split()[1])
        self._looked_at = perf_counter_ns()
        return self._total_wait - before


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
