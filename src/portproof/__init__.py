"""Portproof: a conformance suite for the small steps around a model."""

# Workers and the pytest plugin import this file, so it must import nothing until it is asked to.
import importlib
import sys
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from portproof.conformance import results
    from portproof.conformance.clause import Call, Op, Skipped
    from portproof.conformance.compare import Violation, require, same, same_bits, within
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
    "case",
    "near",
    "require",
    "results",
    "same",
    "same_bits",
    "within",
]


def __getattr__(name: str) -> Any:
    if name == "results":
        return importlib.import_module("portproof.conformance.results")
    for home in ("fixtures.case", "conformance.compare", "conformance.clause", "fixtures.workloads"):
        if name in __all__ and hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _MovedModules:
    """Python asks this last, about a module that is not where its name says."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(("portproof.conformance.", "portproof.adapters.")):
            return None
        from portproof import _moved

        return _moved.find_spec(name)


sys.meta_path.append(_MovedModules)
