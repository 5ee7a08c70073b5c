"""Importing a TensorRT-LLM source tree that has not been built.

Each of its files runs whole and unchanged. Only its `import` statements differ: they get an inert
module where the real one cannot be had. No other package sees those, so torch and transformers,
which probe for what is installed, find what is really there.
"""

from __future__ import annotations

import builtins
import importlib
import inspect
import os
import sys
import traceback
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm import _inert
from portproof.adapters.tensorrt_llm._source import PACKAGE

#: These are inert even where they are installed, since importing them starts CUDA or MPI.
_NEVER_LOADED = frozenset(
    {"cuda", "cutlass", "flashinfer", "modelopt", "mpi4py", "pynvml", "tensorrt"}
)


def load(package: Path) -> None:
    """Import `tensorrt_llm` from this folder."""
    os.environ["TRT_LLM_NO_LIB_INIT"] = "1"
    sys.meta_path.insert(0, _Finder(package))
    try:
        importlib.import_module(PACKAGE)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(package)]
        where = f", at {own[-1].filename}:{own[-1].lineno}" if own else ""
        raise CannotCheck(
            f"the tree does not import without a build{where}: {type(error).__name__}: {error}"
        ) from error


def supply(function: Any, **stand_ins: object) -> None:
    """In a source tree, give these names to a function's module. A build keeps its own."""
    names = inspect.unwrap(function).__globals__
    if _inert.GUESSES in names:
        names.update(stand_ins)


class _Finder(MetaPathFinder):
    """Finds the tree's Python files, and none of the libraries that a build leaves among them."""

    def __init__(self, package: Path) -> None:
        self.package = package

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        top, *parts = fullname.split(".")
        if top != PACKAGE:
            return None
        place = self.package.joinpath(*parts)
        for file in (place / "__init__.py", place.with_suffix(".py")):
            if file.is_file():
                return spec_from_file_location(fullname, file, loader=_Loader(fullname, str(file)))
        if place.is_dir() and any(place.rglob("*.py")):
            return None  # A namespace package.
        raise ModuleNotFoundError(f"the tree has no module {fullname}", name=fullname)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """No bytecode is read or written, so the tree is left as it is, and no edit is missed."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update({_inert.GUESSES: {}, "__builtins__": _BUILTINS})
        super().exec_module(module)
        _inert.spoil_guesses(vars(module), self.get_data(self.path))


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    """The tree's `__import__`."""
    whole = resolve_name("." * level + name, globals["__package__"]) if level else name
    missing = top = whole.partition(".")[0]
    if top not in _NEVER_LOADED:
        try:
            module = builtins.__import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            missing = str(error.name)
            if not f"{whole}.".startswith(f"{missing}.") or top not in (PACKAGE, missing):
                raise
        else:
            for each in fromlist or () if top == PACKAGE and hasattr(module, "__path__") else ():
                if not (each == "*" or hasattr(module, each) or f"{whole}.{each}" in sys.modules):
                    setattr(module, each, _inert.named(f"{whole}.{each}"))
            return module
    parent, _, child = missing.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, _inert.named(missing))
    if fromlist:
        module = ModuleType(whole)
        vars(module).update({n: _inert.named(f"{whole}.{n}") for n in fromlist if n != "*"})
        return module
    return sys.modules[top] if parent else _inert.named(top)


_BUILTINS = {**vars(builtins), "__import__": _import}
