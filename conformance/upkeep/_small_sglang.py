"""Runs a program in which a plain `sglang.Engine(model_path=folder)` starts on a CPU, quickly.

    python _small_sglang.py PROGRAM ARGUMENT...

It needs the variables of `portproof.adapters.sglang.engine.environment()`.
"""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

_PACKAGE = "portproof.adapters.sglang.engine"


def main() -> None:
    sys.path.append(os.environ["PYTHONPATH"].split(os.pathsep)[0])  # -I leaves it out.
    importlib.import_module(f"{_PACKAGE}.preload")
    start = importlib.import_module(f"{_PACKAGE}.starting").start

    def small(model_path: str, **arguments: Any) -> Any:
        return start(model_path, arguments, Path(tempfile.mkdtemp(), "scheduler.log"))

    vars(importlib.import_module("sglang"))["Engine"] = small
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
