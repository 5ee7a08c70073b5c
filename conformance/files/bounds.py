"""Bounds on the work that a few bytes of a user's file can ask of the host."""

from __future__ import annotations

import contextlib
import mmap
import resource
import signal
from collections.abc import Iterator
from pathlib import Path

from portproof.conformance.errors import UsageError
from portproof.reports.text import size

MEMORY_BYTES, CPU_SECONDS = 2**29, 3.0
#: What each byte of arrays in the input adds to those.
_BYTES_A_BYTE, _SECONDS_A_BYTE = 64, 2e-6


class _OutOfTime(BaseException):
    """Gets past the handlers of the code that it interrupts."""


@contextlib.contextmanager
def bounded(what: str, array_bytes: int = 0, seconds: float = CPU_SECONDS) -> Iterator[None]:
    """Raise `UsageError` if the block takes too much memory or CPU time."""
    memory = MEMORY_BYTES + _BYTES_A_BYTE * array_bytes
    seconds += _SECONDS_A_BYTE * array_bytes
    try:
        with _memory_limit(memory), _time_limit(seconds):
            yield
    except (MemoryError, _OutOfTime):
        limit = f"{size(memory)} of memory and {seconds:.0f} s"
        raise UsageError(f"{what} takes more than the limit of {limit}") from None


@contextlib.contextmanager
def _memory_limit(more: int) -> Iterator[None]:
    before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    with contextlib.suppress(OSError, ValueError):  # There is no /proc.
        limit = int(Path("/proc/self/statm").read_text().split()[5]) * mmap.PAGESIZE + more
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """CPU time, so that a busy machine refuses nothing that an idle one takes."""

    def stop(number: int, frame: object) -> None:
        raise _OutOfTime

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ValueError):  # Not in the main thread.
            stack.callback(signal.signal, signal.SIGVTALRM, signal.signal(signal.SIGVTALRM, stop))
            before = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            stack.callback(signal.setitimer, signal.ITIMER_VIRTUAL, *before)
        yield
