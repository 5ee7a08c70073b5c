"""Asking an op's own clause whether an answer would be right for other input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.conformance.authoring.compare import Violation


def holds(require: Callable[..., None], *arguments: Any) -> bool:
    try:
        require(*arguments)
    except Violation:
        return False
    return True
