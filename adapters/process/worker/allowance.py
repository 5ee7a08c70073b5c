"""Keeps a call on sparse arrays from filling the machine's memory by copying one."""

from __future__ import annotations

import contextlib
import mmap
import resource
from collections.abc import Iterator
from pathlib import Path

from portproof.adapters.signals import CannotCheck

#: Less than one byte for each of 2^31 elements.
_BYTES = 3 * 2**29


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
        resource.RLIMIT_DATA, (min([pages * mmap.PAGESIZE + _BYTES, *limits]), before[1])
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
