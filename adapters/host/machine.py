"""What the host asks the operating system about memory and processes."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from pathlib import Path

#: The variable by which a worker's descendants are known.
MARKER = "PORTPROOF_WORKER"
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_bytes() -> int:
    """The machine's memory, or the container's share of it."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def resident_bytes(pid: int) -> int:
    """A process's own resident memory, mapped files left out. 0 where there is no /proc."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
    except (OSError, ValueError):
        return 0
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE")


def kill_marked(marker: str) -> None:
    """Kill the processes whose `MARKER` starts with this, though they left the worker's group."""
    for _ in range(100):  # Again, for those forked meanwhile.
        if not (marked := _marked(f"{MARKER}={marker}".encode())):
            return
        for pid in marked:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)


def _marked(marker: bytes) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if marker in (path / "environ").read_bytes():
                found.append(int(path.name))
    return found
