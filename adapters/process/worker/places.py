"""Observing where a call does its work."""

from __future__ import annotations

import sys

from portproof.adapters.signals import Place, take_places


class Watch:
    """Made just before a call, and asked just after it."""

    def __init__(self) -> None:
        take_places()
        self._allocations = _gpu_allocations()

    def place(self) -> Place:
        places = take_places()
        if "emulated" in places:
            return "emulated"
        return "gpu" if "gpu" in places or _gpu_allocations() > self._allocations else "cpu"


def _gpu_allocations() -> int:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None or not cuda.is_initialized():
        return 0
    return int(cuda.memory_stats_as_nested_dict()["allocation"]["all"]["allocated"])
