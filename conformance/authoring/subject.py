"""The model that an op has been bound to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Subject:
    """What an op answers for. The ops with a golden reference have the empty one."""

    #: As its rows have it, and as it can be typed from any folder of this machine.
    name: str | None = None
    target: str | None = None
    #: The family, by which known failures name it.
    model_type: str = ""
    #: What a backend's worker is told before it loads the op, as JSON values.
    spec: Mapping[str, Any] | None = None
    #: Where the settings that decide the op came from.
    settings: Literal["published", "defaults"] | None = None
    #: The settings that Portproof had to guess, in words. With any, a disagreement may be the
    #: guess's doing, so its verdict is `error` and not `fail`.
    guess: str | None = None
    #: The `NotOffered` or `CannotCheck` that keeps the op from having a reference.
    obstacle: Exception | None = None
    #: Gives the folder of the model's tiny checkpoint, which it writes if need be. It raises
    #: `NotOffered` or `CannotCheck` if there is none for this op.
    checkpoint: Callable[[], str] | None = None
