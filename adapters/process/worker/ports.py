"""Reading a user's port: a module whose functions are named after ops."""

from __future__ import annotations

import difflib
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from portproof.adapters.backend import (
    Arrays,
    Entry,
    Function,
    Prepared,
)
from portproof.adapters.process.protocol.names import PREPARE, key_of, stem
from portproof.adapters.process.worker.binding import Hooks
from portproof.adapters.signals import CannotCheck

_SETTINGS = ("ARRAYS", "EXTENDS", "MIN_COVERAGE", "OPS", "PARALLEL", "SWEEP_LIMIT")
_HOOKS = ("to_backend", "from_backend", "synchronize")


def import_port(port: str, is_file: bool) -> ModuleType:
    """Import a port as Python would run it, its folder first on the path."""
    # Cached bytecode can outlive an edit made within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if not is_file:
            sys.path.insert(0, os.getcwd())
            return importlib.import_module(port)
        path = Path(port)
        sys.path.insert(0, str(path.parent))
        taken = not path.stem.isidentifier() or path.stem in sys.modules
        name = "portproof_port" if taken else path.stem
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = port
        exec(compile(path.read_bytes(), port, "exec", dont_inherit=True), vars(module))
        return module
    finally:
        sys.dont_write_bytecode = before


def hooks(module: ModuleType) -> Hooks:
    return Hooks(*(getattr(module, name, None) for name in _HOOKS))


def entries(module: ModuleType, ops: Collection[str]) -> Iterator[Entry]:
    """One for each `[prepare_]OP[_FACET][__ENTRY]`. A prepared form wins over the plain one."""
    arrays: Any = getattr(module, "ARRAYS", "numpy")
    limit = getattr(module, "SWEEP_LIMIT", None)
    if arrays not in get_args(Arrays):
        raise CannotCheck(f'ARRAYS is {arrays!r}; it must be "numpy", "torch" or "device"')
    if limit is not None and (type(limit) is not int or limit < 1):
        raise CannotCheck(f"SWEEP_LIMIT is {limit!r}; it must be a positive integer")
    decline = getattr(module, "unsupported", None)
    for name in sorted(_public(module), key=lambda name: name.startswith(PREPARE)):
        if (key := key_of(name, ops)) and getattr(module, name) is not None:
            op, entry, facet = key
            yield Entry(
                op,
                entry,
                partial(_load, module, name),
                facet=facet,
                symbols=(f"{module.__name__}:{name}",),
                arrays=arrays,
                unsupported=decline and partial(decline, op),
                limit=limit,
            )


def declarations(module: ModuleType) -> dict[str, Any]:
    """What the port says of itself, as fields of its description."""
    declared, floor = getattr(module, "OPS", ()), getattr(module, "MIN_COVERAGE", None)
    if isinstance(declared, str):
        declared = [declared]
    is_list = isinstance(declared, (list, tuple, set, frozenset))
    if not is_list or not all(isinstance(name, str) for name in declared):
        raise CannotCheck("OPS must be a list of the names of the ops that the port offers")
    if floor is not None and (type(floor) not in (int, float) or not 0 <= floor <= 1):
        raise CannotCheck(f"MIN_COVERAGE is {floor!r}; it must be a number from 0 to 1")
    return {
        "declared": list(declared),
        "min_coverage": floor,
        "parallel": getattr(module, "PARALLEL", False) is True,
    }


def near_misses(
    module: ModuleType, ops: Collection[str], offered: Collection[str]
) -> dict[str, str]:
    """Each name that looks meant for an op, hook or setting that the port lacks, and that one."""
    wanted = [op for op in ops if op not in offered]
    wanted += [
        name
        for name in (*_SETTINGS, *_HOOKS, "unsupported", "use_model")
        if not hasattr(module, name)
    ]
    by_lower_case = {name.lower(): name for name in wanted}
    found = {}
    for name in (name for name in _public(module) if key_of(name, ops) is None):
        if isinstance(getattr(module, name), ModuleType) or stem(name).startswith(tuple(offered)):
            continue
        near = difflib.get_close_matches(stem(name).lower(), by_lower_case, n=1, cutoff=0.78)
        if near and (meant := by_lower_case[near[0]]) != name:
            is_function = callable(getattr(module, name))
            if is_function != (meant in _SETTINGS):
                found[name] = meant
    return found


def lookalikes(
    module: ModuleType, ops: Collection[str], near: Mapping[str, str]
) -> dict[str, tuple[str, list[str] | None]]:
    """For `Description.lookalikes`. Only the host knows the ops' facets and parameters."""
    keys = {name: key_of(name, ops) for name in _public(module)}
    meant = {**near, **{name: key.op for name, key in keys.items() if key and key.facet}}
    return {
        name: (op, _parameters(getattr(module, name)))
        for name, op in meant.items()
        if op in ops and callable(getattr(module, name))
    }


def _parameters(function: Function) -> list[str] | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # It is compiled, and does not say.
        return None
    takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters)
    return None if takes_any else [one.name for one in parameters]


def passed_over(own: Collection[Entry]) -> list[str]:
    """A notice for each plain function that its prepared form keeps from being called."""
    names = [entry.symbols[0].partition(":")[2] for entry in own]
    both = [name for name in names if PREPARE + name in names]
    return [f"{name} is not called, since there is a {PREPARE}{name}" for name in both]


def _public(module: ModuleType) -> list[str]:
    return [name for name in dir(module) if not name.startswith("_")]


def _load(module: ModuleType, name: str, symbol: Any, device: str) -> Function | Prepared:
    function: Function = getattr(module, name)
    if not callable(function):
        raise CannotCheck(f"{name} is a {type(function).__name__}, not a function")
    return Prepared(function) if name.startswith(PREPARE) else function
