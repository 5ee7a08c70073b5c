"""Finds the ops: bundled, installed, and in a user's files. A bundled one loads when asked for."""

from __future__ import annotations

import fnmatch
import functools
import importlib
import os
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from portproof.adapters.huggingface import AXES
from portproof.conformance import ops
from portproof.conformance.authoring.clause import Clause, Op
from portproof.conformance.discovery import outside, own_checks
from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.ops._common import add_common_clauses

if TYPE_CHECKING:
    from portproof.fixtures.workloads import Workload

#: The ops that run a model's tiny checkpoint.
ENGINE_OPS = {"prompt_ids", *(f"{modality}_values" for modality in AXES), "generate"}
#: The ops that `--model` brings. Those here are templates, which are bound to each model.
MODEL_OPS = {*(f"{modality}_tokens" for modality in AXES), *ENGINE_OPS}
#: The outside ops by name, and the names of those in each file that has been added.
_outside: dict[str, Op] = {}
_files: dict[Path, list[str]] = {}


def add_files(paths: Iterable[str] | None) -> list[str]:
    """Make the ops of these files known, for the rest of the process. Returns their names."""
    found = []
    for path in (Path(os.path.expanduser(path)).resolve() for path in paths or ()):
        if path not in _files:
            _files[path] = _add(outside.from_file(path))
        found += _files[path]
    return found


def all_names() -> tuple[str, ...]:
    _add_installed()
    return (*_bundled_names(), *_outside)


def names() -> tuple[str, ...]:
    """The ops that have a golden reference, and so need no model."""
    return tuple(name for name in all_names() if name not in MODEL_OPS)


def op(name: str) -> Op:
    """The op, with the clauses common to all ops after its own."""
    if name in _bundled_names():
        return _bundled(name)
    if name not in names():
        raise unknown("op", name, all_names())
    return _outside[name]


def matching(patterns: Iterable[str] | None) -> list[Op]:
    """The ops with these names or globs, or all if there are none."""
    found: list[Op] = []
    for pattern in patterns or ():
        if not is_glob(pattern):
            found.append(op(pattern))
        elif not (some := list(map(op, fnmatch.filter(all_names(), pattern)))):
            raise UsageError(f"no op matches {pattern!r}; `portproof list` shows them")
        else:
            found += sorted(some, key=lambda one: one.group)
    return list(dict.fromkeys(found)) or _by_group(all_names())


def is_glob(pattern: str) -> bool:
    return any(letter in pattern for letter in "*?[")


def every_op() -> list[Op]:
    """The ops that have a golden reference, by group."""
    return _by_group(names())


def clause(id: str) -> Clause:
    return op(id.partition(".")[0]).clause(id)


def workloads() -> list[Workload]:
    """All that `portproof bench` can time. An outside op with none gets its last fixed case."""
    from portproof.fixtures.workloads import Workload
    from portproof.fixtures.workloads.given import of_case

    found: list[Workload] = []
    for one in every_op():
        own = one.workloads or (list(one.cases.each("quick"))[-1:] if one.file else ())
        found += (w if isinstance(w, Workload) else of_case(one.name, w, one.sibling) for w in own)
    return found


def _by_group(some: Iterable[str]) -> list[Op]:
    return sorted(map(op, some), key=lambda one: (one.file is not None, one.group))


@functools.cache
def _bundled_names() -> tuple[str, ...]:
    modules = pkgutil.iter_modules(ops.__path__)
    return tuple(sorted(module.name for module in modules if not module.name.startswith("_")))


@functools.cache
def _bundled(name: str) -> Op:
    found: Op = importlib.import_module(f"{ops.__name__}.{name}").op
    if found.name != name:
        raise ValueError(f"ops/{name}.py defines the op {found.name}")
    if name not in MODEL_OPS:
        add_common_clauses(found)
    return found


@functools.cache
def _add_installed() -> None:
    _add(outside.installed())


def _add(found: Iterable[Op]) -> list[str]:
    """An outside op never replaces another, whose verdicts would then mean something else."""
    added = []
    for new in found:
        other = _outside.get(new.name)
        if other is None and new.name not in _bundled_names():
            own_checks.guard(new)
            outside.validate(new)
            try:
                add_common_clauses(new)
            except ValueError as error:  # It has a clause of its own with one of their names.
                raise UsageError(outside.mistake(error, *new.made_at)) from None
            _outside[new.name] = new
        elif other is None or other.made_at != new.made_at:
            taken = UsageError(f"there is an op named {new.name} already; rename this one")
            raise UsageError(outside.mistake(taken, *new.made_at))
        added.append(new.name)
    return added
