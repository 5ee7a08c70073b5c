"""Mistakes in what a user asked for, as against faults of a backend."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """Bad usage or a bad settings file. The command line prints it and exits 2."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest right one, or else a few of them."""
    choices = sorted(choices)
    near = difflib.get_close_matches(name.lower(), choices, n=1)
    if near:
        return UsageError(f"unknown {kind} {name!r}; did you mean {near[0]!r}?")
    listed = f"; choose from {', '.join(choices)}" if 0 < len(choices) <= 30 else ""
    return UsageError(f"unknown {kind} {name!r}{listed}")


#: What code raises when it is handed a value that it was not written for.
UNFIT = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
