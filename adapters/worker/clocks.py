"""Measuring one call's time and memory, on a CPU or on a GPU."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import re
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from portproof.adapters.signals import Place
from portproof.adapters.worker.binding import Binding

#: The size of the copy that shows the memory's bandwidth. No cache holds its two buffers.
COPY_BYTES = 256 * 2**20
#: Five times the L2 of an H100.
FLUSH_BYTES = 256 * 2**20

Call = Callable[[], Any]


class Clock(Protocol):
    name: str

    def time(self, call: Call, calls: int) -> float:
        """The mean seconds of so many calls. The last result is freed after the clock stops."""

    def peak_bytes(self, call: Call) -> int | None:
        """The most memory that one call adds, its result included. None when it cannot be seen."""

    def copier(self) -> Call:
        """A call that copies `COPY_BYTES` in the same memory."""


def choose(binding: Binding, place: Place) -> Clock:
    """CUDA events for torch's work on a GPU. Other frameworks have streams of their own."""
    torch = sys.modules.get("torch")
    if place == "gpu" and torch and torch.cuda.is_initialized() and not binding.hooks.synchronize:
        return CudaEvents(torch)
    return Wall(binding, place)


class Wall:
    name = "wall"

    def __init__(self, binding: Binding, place: Place) -> None:
        self._synchronize, self._tensors = binding.synchronize, binding.tensors
        self._on_cpu = place == "cpu"

    def time(self, call: Call, calls: int) -> float:
        synchronize, others = self._synchronize, range(calls - 1)
        with _no_collection():
            start = time.perf_counter_ns()
            for _ in others:
                call()
                synchronize()
            result = call()
            synchronize()
            stop = time.perf_counter_ns()
        del result
        return max(stop - start, 1) / 1e9 / calls

    def peak_bytes(self, call: Call) -> int | None:
        """tracemalloc is exact but sees only Python and NumPy. The kernel sees all, in pages."""
        if not self._on_cpu:
            return None
        resident = _resident_growth(lambda: self.time(call, 1))
        if resident is None and self._tensors:
            return None
        tracemalloc.start()
        try:
            self.time(call, 1)
            return max(tracemalloc.get_traced_memory()[1], resident or 0)
        finally:
            tracemalloc.stop()

    def copier(self) -> Call:
        source, target = np.ones(COPY_BYTES, np.uint8), np.ones(COPY_BYTES, np.uint8)
        if not self._tensors:
            return functools.partial(np.copyto, target, source)
        import torch  # Its copy uses as many threads as the backend's call may.

        return functools.partial(torch.from_numpy(target).copy_, torch.from_numpy(source))


class CudaEvents:
    """Times what a call puts on the current stream, starting from a cold L2."""

    name = "cuda-events"

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._flush = self._buffer(FLUSH_BYTES)
        self._start, self._stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def time(self, call: Call, calls: int) -> float:
        return sum(self._once(call) for _ in range(calls)) / calls

    def peak_bytes(self, call: Call) -> int | None:
        cuda = self._torch.cuda
        cuda.synchronize()
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        self._once(call)
        return int(cuda.max_memory_allocated() - before)

    def copier(self) -> Call:
        return functools.partial(self._buffer(COPY_BYTES).copy_, self._buffer(COPY_BYTES))

    def _once(self, call: Call) -> float:
        with _no_collection():
            # No wait after the flush: the host queues the call while it runs, so that the events
            # enclose the kernel, and not a GPU that stands idle until the launch arrives.
            self._flush.zero_()
            self._start.record()
            result = call()
            self._stop.record()
            self._torch.cuda.synchronize()
        del result
        return max(float(self._start.elapsed_time(self._stop)) / 1e3, 1e-9)

    def _buffer(self, size: int) -> Any:
        return self._torch.empty(size // 4, dtype=self._torch.int32, device="cuda")


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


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
