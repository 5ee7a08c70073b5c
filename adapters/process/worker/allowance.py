"""Keeps a call on sparse arrays from filling the memory of the machine, or of a shared GPU."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import mmap
import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.process.protocol.sparse import ALLOWANCE
from portproof.adapters.signals import CannotCheck

_POLL_SECONDS = 0.05


@contextlib.contextmanager
def little_more_memory() -> Iterator[None]:
    """Inside, an allocation that takes the process 1.5 GiB past what it has now fails at once."""
    try:
        pages = int(Path("/proc/self/statm").read_text().split()[5])
    except OSError as error:
        raise CannotCheck("memory can be limited only on Linux") from error
    before = resource.getrlimit(resource.RLIMIT_DATA)
    limits = [limit for limit in before if limit != resource.RLIM_INFINITY]
    resource.setrlimit(
        resource.RLIMIT_DATA, (min([pages * mmap.PAGESIZE + ALLOWANCE, *limits]), before[1])
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@contextlib.contextmanager
def turn_on_the_gpu(tick: Callable[[], None]) -> Iterator[None]:
    """A sparse array takes its whole size on a GPU, so one worker at a time may hold any.

    `tick` keeps the wait from counting towards the call's timeout. Drop the arrays before leaving:
    torch's pool is then emptied, which gives their memory back to the other workers.
    """
    cache_dir().mkdir(parents=True, exist_ok=True)
    with (cache_dir() / "large-tables.lock").open("w") as lock:
        while True:
            tick()
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            if torch := sys.modules.get("torch"):
                gc.collect()  # A traceback may hold the arrays in a cycle.
                with contextlib.suppress(RuntimeError):  # After a CUDA error the worker ends.
                    torch.cuda.empty_cache()
