"""Observing where a call does its work."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from portproof.adapters.signals import Place, ran_on, take_places

_INTERPRETER = "triton.runtime.interpreter"


class Watch:
    """Made just before a call, and asked just after it."""

    def __init__(self) -> None:
        take_places()
        self._hooked = _hook_triton()
        self._allocations = _gpu_allocations()

    def place(self) -> Place:
        places = take_places()
        # The interpreter was imported during this very call, before it could be watched.
        unseen = not self._hooked and _hook_triton() and os.environ.get("TRITON_INTERPRET") == "1"
        if unseen or "emulated" in places:
            return "emulated"
        return "gpu" if "gpu" in places or _gpu_allocations() > self._allocations else "cpu"


def _gpu_allocations() -> int:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return 0
    return int(cuda.memory_stats_as_nested_dict()["allocation"]["all"]["allocated"])


def _hook_triton() -> bool:
    """Have Triton's interpreter say so whenever it runs a kernel."""
    executor = getattr(sys.modules.get(_INTERPRETER), "GridExecutor", None)
    if executor is None:
        return False
    if not hasattr(launch := executor.__call__, "portproof_watches"):

        @functools.wraps(launch)
        def watched(*args: Any, **kwargs: Any) -> Any:
            ran_on("emulated")
            return launch(*args, **kwargs)

        watched.portproof_watches = True  # type: ignore[attr-defined]
        executor.__call__ = watched
    return True
