"""Refusing bad input by what an array holds."""

from __future__ import annotations

from typing import Any


def refuse_any(xp: Any, bad: Any, message: str) -> None:
    """Raise `ValueError` if any element of `bad` is true.

    Nothing is checked while a CUDA graph is captured, when no value can be read.
    """
    if not getattr(xp, "capturing", False) and bad.any():
        raise ValueError(message)
