"""Stand-ins for the engine's objects that an upstream function reads a few fields of."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from portproof.adapters.signals import CannotCheck


class Lacking(CannotCheck, AttributeError):
    """Upstream read something that the adapter does not supply. That is no wrong answer."""


class StandIn(SimpleNamespace):
    """Has the fields that it is given. Reading another is an `error`, never a `fail`."""

    def __getattr__(self, name: str) -> Any:
        raise Lacking(f"this release reads {name!r}, which the adapter's stand-in lacks")
