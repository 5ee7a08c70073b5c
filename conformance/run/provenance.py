"""What a run records about the machine, the software and each backend."""

from __future__ import annotations

import hashlib
import inspect
import os
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path

import portproof
from portproof.adapters.backend import bundled
from portproof.adapters.process.host.machine import memory_bytes
from portproof.adapters.process.host.target import Target
from portproof.adapters.process.protocol.messages import Description
from portproof.adapters.process.protocol.secrets import masked
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import BackendRecord, Hardware, Package

#: The files that decide the cases and their right answers.
_DECIDING = (
    *("fixtures/*.py", "fixtures/data/*", "reference/*.py", "conformance/ops/*.py"),
    *("conformance/models/*.py", "conformance/verdicts/search.py"),
    "conformance/authoring/*.py",
)
#: A docstring, which begins a file or follows a colon; or a string, to be kept; or a comment.
_PROSE = re.compile(
    rb"""(?:\A|(?<=:\n))\s*\"{3}(?:\\.|[^\\])*?\"{3}
    | (?P<text>\"{3}(?:\\.|[^\\])*?\"{3} | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*')
    | \#[^\n]*""",
    re.DOTALL | re.VERBOSE,
)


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


def backend_record(
    target: Target, description: Description, code_digest: str | None = None
) -> BackendRecord:
    return BackendRecord(
        target.name,
        description.kind,
        description.family,
        description.environment,
        description.python,
        description.device,
        description.gpu,
        {name: Package(**package) for name, package in description.packages.items()},
        notices=[*target.notices, *description.notices],
        target=target.anywhere,
        code_digest=code_digest,
    )


def unstarted_record(target: Target, error: str) -> BackendRecord:
    if target.is_server:
        return BackendRecord(target.name, "upstream", environment="server", error=error)
    error = masked(error)
    if target.port or not target.backend:
        return BackendRecord(target.name, "port", target.backend, error=error)
    kind = bundled(target.backend).ours
    return BackendRecord(target.name, "ours" if kind else "upstream", target.backend, error=error)


def cases_digest(options: Options, subjects: Subjects | None = None) -> str:
    """Changes with anything that decides which cases a clause gets, or what is right for them."""
    choices = (options.seed, options.profile, options.no_tagged, options.sweep_limit)
    digest = hashlib.sha256(repr((choices, metadata.version("hypothesis"))).encode())
    root = Path(portproof.__path__[0])
    paths = [path for pattern in _DECIDING for path in sorted(root.glob(pattern))]
    for op in (op for op in subjects.ops if op.file) if subjects else ():
        paths += map(Path, dict.fromkeys([op.file or "", op.made_at[0], _file_of(op.reference)]))
    for path in filter(Path.is_file, paths):
        digest.update(
            without_prose(path.read_bytes()) if path.suffix == ".py" else path.read_bytes()
        )
    if subjects and subjects.inputs:
        digest.update(repr(subjects.inputs.records).encode())
    return digest.hexdigest()[:16]


def without_prose(source: bytes) -> bytes:
    """Python without its comments, docstrings and blank lines.

    Python's own parser would take longer than the rest of a run's start, and gives other trees
    in other versions, which would keep the shards of a mixed fleet apart.
    """
    code = _PROSE.sub(lambda found: found["text"] or b"", source)
    return b"\n".join(filter(None, map(bytes.rstrip, code.splitlines())))


def _file_of(function: Callable[..., object]) -> str:
    return str(getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", ""))
