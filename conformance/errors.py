"""Mistakes in what a user asked for or installed, as against faults of a backend."""

from __future__ import annotations

import difflib
import sys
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


def lacking(error: ModuleNotFoundError) -> str:
    """What to tell someone whose interpreter lacks a package that Portproof imports."""
    return (
        f"Portproof needs the module {error.name}, which {sys.executable} does not have. Run "
        "`pip install .` in Portproof's checkout, with that interpreter's pip, to install all "
        "that it needs. docs/ci.md says how to do so with no network."
    )


#: What code raises when it is handed a value that it was not written for.
UNFIT = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
