"""Portproof: a conformance suite for the small steps around a model."""

# Workers and the pytest plugin import this file, so it must import nothing until it is asked to.
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from portproof.conformance.authoring import results
    from portproof.conformance.authoring.clause import Call, Op, Skipped
    from portproof.conformance.authoring.compare import Violation, as_must, require, same, same_bits, within
    from portproof.fixtures.case import Case, Cases, Sweep, case
    from portproof.fixtures.workloads import Ending, Shape, Workload, near

__version__ = "0.1.0"
#: All that an op's author needs.
__all__ = [
    "Call",
    "Case",
    "Cases",
    "Ending",
    "Op",
    "Shape",
    "Skipped",
    "Sweep",
    "Violation",
    "Workload",
    "as_must",
    "case",
    "near",
    "require",
    "results",
    "same",
    "same_bits",
    "within",
]
_HOMES = (
    "fixtures.case",
    "conformance.authoring.compare",
    "conformance.authoring.clause",
    "fixtures.workloads",
)


def __getattr__(name: str) -> Any:
    if name == "results":
        return importlib.import_module("portproof.conformance.authoring.results")
    for home in _HOMES:
        if name in __all__ and hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
