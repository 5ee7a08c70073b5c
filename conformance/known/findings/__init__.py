"""Known failures of the bundled backends, and the functions that their regions call."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any


def functions(path: Path) -> dict[str, Any]:
    """What the regions and symptoms of a bundled file may call: the public names of the module
    beside it."""
    if not path.with_suffix(".py").exists():
        return {}
    module = importlib.import_module(f"{__name__}.{path.stem}")
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}
