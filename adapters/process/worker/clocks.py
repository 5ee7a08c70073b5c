"""Choosing how a call's time and memory are measured, and measuring them by the wall clock."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import re
import sys
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.process.worker.binding import Binding
from portproof.adapters.process.worker.gpu_clock import CudaEvents
from portproof.adapters.process.worker.stopwatch import COPY_BYTES, Call, Clock, Stopwatch
from portproof.adapters.signals import Place


def choose(binding: Binding, place: Place, stopwatch: Stopwatch | None = None) -> Clock:
    """CUDA events for torch's work on a GPU. Other frameworks have streams of their own."""
    torch = sys.modules.get("torch")
    if place == "gpu" and torch and torch.cuda.is_initialized() and not binding.hooks.synchronize:
        return CudaEvents(torch, stopwatch)
    return Wall(binding, place, stopwatch)


class Wall(Clock):
    name = "wall"

    def __init__(self, binding: Binding, place: Place, stopwatch: Stopwatch | None = None) -> None:
        self._synchronize, self._tensors = binding.synchronize, binding.tensors
        self._on_cpu, self._stopwatch = place == "cpu", stopwatch or Stopwatch()

    def once(self, call: Call) -> tuple[Any, float, float]:
        return *self._stopwatch.time(call, self._synchronize), 0.0

    def peak_bytes(self, call: Call) -> int | None:
        """tracemalloc is exact but sees only Python and NumPy. The kernel sees all, in pages."""
        if not self._on_cpu:
            return None
        resident = _resident_growth(lambda: self.once(call))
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
