"""The cache of compiled kernels."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck


def cached(suffix: str, key: Iterable[bytes | str], build: Callable[[Path], object]) -> Path:
    """The file for this key. `build` writes it, in a folder of its own, if it is not there yet.

    The file appears whole or not at all, so builds may be cut short or run at the same time.
    """
    digest = hashlib.sha256()
    for part in key:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogateescape")
        digest.update(hashlib.sha256(data).digest())
    path = cache_dir() / "kernels" / f"{digest.hexdigest()[:32]}{suffix}"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix="building-", dir=path.parent) as folder:
                build(made := Path(folder, f"built{suffix}"))
                made.replace(path)
    except OSError as error:
        raise CannotCheck(
            f"kernels cannot be built in {path.parent}: {error}. Set PORTPROOF_CACHE elsewhere"
        ) from error
    return path


def run(command: list[str], given: str = "") -> subprocess.CompletedProcess[str]:
    """Run a compiler or its like, with messages in English."""
    return subprocess.run(
        command,
        input=given,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, "LC_ALL": "C"},
    )
