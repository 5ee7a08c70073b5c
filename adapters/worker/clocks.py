"""Measuring one call's time and memory by the host's clock."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from time import perf_counter_ns
from typing import Any, Protocol

import numpy as np

from portproof.adapters.signals import Place
from portproof.adapters.worker.binding import Binding

#: The size of the copy that shows the memory's bandwidth. No cache holds its two buffers.
COPY_BYTES = 256 * 2**20
#: In nanoseconds. Losing the core to another process takes longer than this.
_LONG = 100_000

Call = Callable[[], Any]


class Clock(Protocol):
    name: str
    #: On a GPU: why the launch cannot be kept out of the call's time, if it cannot.
    unheld: str | None

    def settle(self, next_call: Callable[[], Call]) -> None:
        """Learn what it takes to time calls like these, from at most nine of them."""

    def time(self, call: Call) -> tuple[Any, float, float]:
        """The result, the call's seconds and, where those are the GPU's alone, the host's."""

    def peak_bytes(self, call: Call) -> int | None:
        """The most memory that one call adds, its result included. None when it cannot be seen."""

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


class Wall:
    name = "wall"
    unheld: str | None = None

    def __init__(self, binding: Binding, place: Place, stopwatch: Stopwatch) -> None:
        self._synchronize, self._tensors = binding.synchronize, binding.tensors
        self._on_cpu, self._stopwatch = place == "cpu", stopwatch

    def settle(self, next_call: Callable[[], Call]) -> None:
        pass

    def time(self, call: Call) -> tuple[Any, float, float]:
        return *self._stopwatch.time(call, self._synchronize), 0.0

    def peak_bytes(self, call: Call) -> int | None:
        """tracemalloc is exact but sees only Python and NumPy. The kernel sees all, in pages."""
        if not self._on_cpu:
            return None
        resident = _resident_growth(lambda: self.time(call))
        if resident is None and self._tensors:
            return None
        tracemalloc.start()
        try:
            result = call()
            self._synchronize()
            del result
            return max(tracemalloc.get_traced_memory()[1], resident or 0)
        finally:
            tracemalloc.stop()

    def copier(self) -> Call:
        source, target = np.ones(COPY_BYTES, np.uint8), np.ones(COPY_BYTES, np.uint8)
        if not self._tensors:
            return functools.partial(np.copyto, target, source)
        import torch  # Its copy uses as many threads as the backend's call may.

        return functools.partial(torch.from_numpy(target).copy_, torch.from_numpy(source))


def _resident_growth(call: Call) -> int | None:
    """How far a call raises the process's resident memory. None where Linux does not say."""
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)  # Or the call would reuse free pages unseen.
    try:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
        before = _high_water()
    except (OSError, IndexError):
        return None
    call()
    return max(_high_water() - before, 0)


def _high_water() -> int:
    status = Path("/proc/self/status").read_text(errors="replace")
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0])
