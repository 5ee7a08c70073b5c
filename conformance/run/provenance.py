"""What a run records about the machine, the software and each backend."""

from __future__ import annotations

import hashlib
import os
import platform
from contextlib import suppress
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path

import portproof
from portproof.adapters.backend import bundled
from portproof.adapters.host.machine import memory_bytes
from portproof.adapters.host.target import Target
from portproof.adapters.protocol.messages import Description
from portproof.conformance.engine.options import Options
from portproof.reports.model import BackendRecord, Hardware, Package


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def hardware() -> Hardware:
    cpu = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        cpu = (
            next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
        )
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    system = f"{platform.system()} {platform.machine()}"
    return Hardware(cpu, len(usable) or os.cpu_count() or 1, memory_bytes(), system)


def versions(*distributions: str) -> dict[str, str]:
    """Of Portproof, Python and these."""
    found = {name: metadata.version(name) for name in distributions}
    return {"portproof": portproof.__version__, **found, "python": platform.python_version()}


def backend_record(target: Target, description: Description) -> BackendRecord:
    return BackendRecord(
        target.name,
        description.kind,
        description.family,
        description.environment,
        description.python,
        description.device,
        description.gpu,
        {name: Package(**package) for name, package in description.packages.items()},
        notices=description.notices,
    )


def unstarted_record(target: Target, error: str) -> BackendRecord:
    if target.port or not target.backend:
        return BackendRecord(target.name, "port", target.backend, error=error)
    kind = bundled(target.backend).ours
    return BackendRecord(target.name, "ours" if kind else "upstream", target.backend, error=error)


def cases_digest(options: Options) -> str:
    """Changes with anything that decides which cases a clause gets."""
    choices = (options.seed, options.profile, options.no_tagged, options.sweep_limit)
    digest = hashlib.sha256(repr((choices, metadata.version("hypothesis"))).encode())
    root = Path(portproof.__path__[0])
    for pattern in ("fixtures/*.py", "fixtures/data/*", "conformance/ops/*.py"):
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()[:16]
