"""Where environments and compiled kernels are kept. Workers import this too."""

from __future__ import annotations

import os
from pathlib import Path


def cache_dir() -> Path:
    """`$PORTPROOF_CACHE`, or `portproof` in the user's cache folder. It may not exist yet."""
    if named := os.environ.get("PORTPROOF_CACHE"):
        return Path(named).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "portproof"
