"""Timing a call on a GPU, with the kernels' time kept apart from the time to launch them.

The stream is held back by a kernel that spins for a set number of cycles. Behind it the host queues
an event, the call and a second event. If the first event has not fired by then, the GPU will run
the whole call without waiting for the host, and the events enclose device time alone. The spin
ends by itself, so a call that waits for the stream is delayed and never hangs.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from portproof.adapters.process.worker.stopwatch import COPY_BYTES, Call, Clock, Stopwatch

#: Five times the L2 of an H100.
FLUSH_BYTES = 256 * 2**20
#: No GPU's clock is faster, so a hold lasts at least as long as was asked.
_CYCLES_A_SECOND = 3e9
#: In seconds.
_SHORTEST_HOLD, _LONGEST_HOLD = 200e-6, 2.0
#: What the first tries add to twice the call's time. The later ones outlast a busy host's hiccup.
_MARGINS = (1e-3, 10e-3, 50e-3)
#: The most that waiting for an idle GPU takes.
_WAIT_SECONDS = 50e-6

SYNCHRONISES = "it waits for the GPU, or queues more than a stream can hold"
OTHER_STREAM = "it works on a stream other than the current one"


class CudaEvents(Clock):
    """Times what a call does on torch's current GPU, starting from a cold L2."""

    name = "cuda-events"

    def __init__(
        self, torch: Any, stopwatch: Stopwatch | None = None, *, flush: Call | None = None
    ) -> None:
        self._torch, self._stopwatch = torch, stopwatch or Stopwatch()
        # Reading it leaves L2 full of clean lines. After a write, the call would pay to evict them.
        self._flush = flush or self._buffer(FLUSH_BYTES).sum
        self._start, self._stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self._hold = self._longest = _SHORTEST_HOLD

    def settle(self, next_call: Callable[[], Call]) -> None:
        whole = min(self._free(next_call())[1] for _ in range(3))
        for margin in _MARGINS:
            self._longest = min(2 * whole + margin, _LONGEST_HOLD)
            if self._held(next_call(), self._longest)[3]:
                break
        else:
            self.unheld = SYNCHRONISES
            return
        tries = [self._held(next_call(), self._longest)[1:3] for _ in range(3)]
        if whole > 1.5 * min(map(sum, tries)) + _WAIT_SECONDS:
            self.unheld = OTHER_STREAM
        self._hold = min(2 * min(host for _, host in tries) + _SHORTEST_HOLD, self._longest)

    def once(self, call: Call) -> tuple[Any, float, float]:
        if self.unheld:
            return self._free(call)
        result, device, host, held = self._held(call, self._hold)
        if not held:  # This one reading is too long, by part of the host's time.
            self._hold = min(2 * self._hold, self._longest)
        return result, device, host

    def peak_bytes(self, call: Call) -> int | None:
        cuda = self._torch.cuda
        cuda.synchronize()
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        call()
        cuda.synchronize()
        return int(cuda.max_memory_allocated() - before)

    def copier(self) -> Call:
        return functools.partial(self._buffer(COPY_BYTES).copy_, self._buffer(COPY_BYTES))

    def _held(self, call: Call, hold: float) -> tuple[Any, float, float, bool]:
        """The result, device time, host time, and whether the hold outlasted the queueing."""
        cuda = self._torch.cuda
        self._flush()
        cuda._sleep(int(hold * _CYCLES_A_SECOND))
        self._start.record()
        result, host = self._stopwatch.time(call)
        self._stop.record()
        held = not self._start.query()
        cuda.synchronize()
        return result, max(float(self._start.elapsed_time(self._stop)) / 1e3, 1e-9), host, held

    def _free(self, call: Call) -> tuple[Any, float, float]:
        """The time from the call's start until the whole GPU is idle, the launch included."""
        cuda = self._torch.cuda
        self._flush()
        cuda.synchronize()
        return *self._stopwatch.time(call, cuda.synchronize), 0.0

    def _buffer(self, size: int) -> Any:
        return self._torch.zeros(size // 4, dtype=self._torch.float32, device="cuda")
