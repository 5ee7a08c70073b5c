"""What the host asks the operating system about memory and processes.

Run as a script, this is the guardian: a process that outlives a host that is killed outright, and
ends the workers that it left, with all that they started. It imports only the standard library.
"""

from __future__ import annotations

import functools
import os
import signal
import subprocess
import sys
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


def available_bytes() -> int:
    """The memory that new processes can take without swapping."""
    with suppress(OSError, ValueError, IndexError):
        free = Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]
        return min(int(free) * 1024, memory_bytes())
    return memory_bytes()


def usable_cores() -> int:
    """The cores that this process may run on, or the container's share of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores or 1, quota // period)
    return max(cores or 1, 1)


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


def signal_marked(marker: str, pid: int, number: int) -> None:
    """Signal one process, if it is marked. A worker in a sandbox reports a pid of its own."""
    if pid in _marked(f"{MARKER}={marker}".encode()):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _marked(marker: bytes) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if marker in (path / "environ").read_bytes():
                found.append(int(path.name))
    return found


def guard(marker: str, group: int = 0) -> None:
    """Have the marked processes and this process group killed, should this process end first."""
    _tell_guardian(f"+ {marker} {group}")


def release(marker: str) -> None:
    _tell_guardian(f"- {marker} 0")


def _tell_guardian(line: str) -> None:
    with suppress(OSError):
        if pipe := _guardian(os.getpid()).stdin:
            pipe.write(f"{line}\n".encode())


@functools.cache
def _guardian(host: int) -> subprocess.Popen[bytes]:
    """One for each host, forks too. A session of its own keeps it from a kill of the host's."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def _outlive_the_host() -> None:
    groups: dict[str, int] = {}
    for sign, marker, group in map(str.split, sys.stdin):
        groups[marker] = int(group)
        if sign == "-":
            del groups[marker]
    for marker, leader in groups.items():
        with suppress(ProcessLookupError, PermissionError):
            if leader:
                os.killpg(leader, signal.SIGKILL)
        kill_marked(marker)


if __name__ == "__main__":
    _outlive_the_host()
